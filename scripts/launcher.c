// The archive's bin/hangproof, which becomes ../lib/hangproof.
//
// That one needs glibc's loader. Where there is none, as on Alpine, a shell would only say "not found" of a file that
// is plainly there. This program uses no C library, so it starts anywhere and can say what is wrong. A shell script
// would not do: it drops environment variables with names such as a.b, and some containers have no shell.

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>

#define SET_UP_ERROR 2
#define STDERR 2
#define SAY(line) call(__NR_write, STDERR, (long)(line), sizeof(line) - 1, 0)

// Each processor has an entry point that hands the stack to `launch`, and a way to make a system call.
#if defined(__x86_64__)
__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall launch");

static long call(long number, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
    return number;
}
#elif defined(__aarch64__)
__asm__(".globl _start\n_start: mov x0, sp\nbl launch");

static long call(long number, long first, long second, long third, long fourth) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third, x3 __asm__("x3") = fourth;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}
#endif

static const char RELATIVE[] = "../lib/hangproof";
static char path[PATH_MAX + sizeof RELATIVE];

// The stack holds the count of arguments, the arguments, a null, and the environment.
void launch(long *stack) {
    long length = call(__NR_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)path, PATH_MAX);
    while (length > 0 && path[length - 1] != '/') {
        length--;
    }
    if (length <= 0) {
        SAY("hangproof: cannot find this executable; mount /proc\n");
        call(__NR_exit, SET_UP_ERROR, 0, 0, 0);
    }
    for (unsigned long index = 0; index < sizeof RELATIVE; index++) {
        path[length + index] = RELATIVE[index];
    }
    long error = -call(__NR_execve, (long)path, (long)(stack + 1), (long)(stack + stack[0] + 2), 0);
    if (error == ENOENT && call(__NR_faccessat, AT_FDCWD, (long)path, 0, 0) == 0) {
        SAY("hangproof: this system has no glibc, and musl, as on Alpine, is not supported; use an image with glibc\n");
    } else {
        SAY("hangproof: cannot run ../lib/hangproof; keep the archive's bin and lib together, where programs may run\n");
    }
    call(__NR_exit, SET_UP_ERROR, 0, 0, 0);
}
