//! Passes an invitation over a Unix socket, to an analyzer that the agent did not start.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::cmsg_space;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

use super::{ChannelError, Invitation};

const SPACE: usize = cmsg_space!(ScmRights(2));

impl Invitation {
    pub fn send(self, socket: &UnixStream) -> io::Result<()> {
        let (descriptors, mut space) = ([self.memory.as_fd(), self.lifeline.as_fd()], [MaybeUninit::uninit(); SPACE]);
        let mut ancillary = SendAncillaryBuffer::new(&mut space);
        ancillary.push(SendAncillaryMessage::ScmRights(&descriptors));
        rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut ancillary, SendFlags::NOSIGNAL)?;
        Ok(())
    }

    pub fn receive(socket: &UnixStream) -> Result<Invitation, ChannelError> {
        let mut space = [MaybeUninit::uninit(); SPACE];
        let mut ancillary = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut ancillary, RecvFlags::CMSG_CLOEXEC)
            .map_err(io::Error::from)?;
        let descriptors: Vec<OwnedFd> = match ancillary.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(descriptors)) => descriptors.collect(),
            _ => Vec::new(),
        };
        let [memory, lifeline] = descriptors.try_into().map_err(|_| ChannelError::Malformed)?;
        Ok(Invitation { memory, lifeline })
    }
}
