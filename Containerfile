# An image that only holds the release archive, for an init container or a debug container: see docs/containers.md.
#
#     scripts/release
#     podman build --file Containerfile --tag hangproof target/dist
#
# For AArch64, add: --platform linux/arm64 --build-arg PROCESSOR=aarch64
FROM debian:12-slim
ARG PROCESSOR=x86_64
COPY hangproof-*-linux-${PROCESSOR}.tar.gz /tmp/hangproof.tar.gz
RUN mkdir /opt/hangproof \
    && tar --extract --strip-components 1 --file /tmp/hangproof.tar.gz -C /opt/hangproof \
    && rm /tmp/hangproof.tar.gz
ENV PATH=/opt/hangproof/bin:$PATH
CMD ["hangproof", "attach"]
