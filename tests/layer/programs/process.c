/* A host that performs the steps named by its arguments. It knows nothing of clport, and exits 0 if each step works. */
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET_COUNT = 16, MAX_DESCRIPTOR = 64 };

/* Build and run a kernel that adds `addend` in double precision. Its condition needs a probe build. */
static void run_kernel(int addend)
{
    char source[256];
    float value = 1;
    snprintf(source, sizeof source,
             "#if __clang_major__ > 1\nkernel void add_%d(global float *x) { *x = ((double)*x + 1e12 + %d) - 1e12; "
             "}\n#endif\n",
             addend, addend);
    if (!context)
        open_device();
    cl_kernel kernel;
    EXPECT_SUCCESS(clCreateKernelsInProgram(build_program(context, source, NULL), 1, &kernel, NULL));
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, &status);
    EXPECT_SUCCESS(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    EXPECT_SUCCESS(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    EXPECT_SUCCESS(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    CHECK(value == (float)(1 + addend));
}

/* Replace all descriptors above 2 with sockets, and check that a build leaves those alone. */
static void reuse_descriptors(int addend)
{
    int sockets[SOCKET_COUNT];
    char byte;
    closefrom(3);
    for (int i = 0; i < SOCKET_COUNT; i += 2)
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets + i) == 0);
    run_kernel(addend);
    for (int i = 0; i < SOCKET_COUNT; i++)
        CHECK(recv(sockets[i], &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static volatile sig_atomic_t has_received_sigchld;

static void record_sigchld(int number)
{
    has_received_sigchld = number == SIGCHLD;
}

/* Check that no socket is open above the standard streams, that there is no child, and that none sent SIGCHLD. */
static void check_no_leftovers(void)
{
    int type;
    for (int descriptor = 3; descriptor < MAX_DESCRIPTOR; descriptor++)
        CHECK(getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) < 0);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    CHECK(!has_received_sigchld);
}

/* Print a line, and wait for one on standard input. */
static void wait_for_test(void)
{
    char byte;
    CHECK(write(STDOUT_FILENO, "waiting\n", 8) == 8 && read(STDIN_FILENO, &byte, 1) == 1);
}

int main(int argc, char **argv)
{
    alarm(300);
    signal(SIGCHLD, record_sigchld);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "build") == 0)
            run_kernel(i);
        else if (strcmp(argv[i], "reuse-descriptors") == 0)
            reuse_descriptors(i);
        else if (strcmp(argv[i], "check-leftovers") == 0)
            check_no_leftovers();
        else if (strcmp(argv[i], "wait") == 0)
            wait_for_test();
        else if (strcmp(argv[i], "close-streams") == 0)
            closefrom(0);
        else if (strcmp(argv[i], "become-subreaper") == 0)
            CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
        else
            CHECK(!"a known step");
    }
    return 0;
}
