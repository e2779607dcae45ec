// Every kind of program-scope and static variable, with and without an initial value.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32
// size: 1
extern global int declared_early[];
int early(void) { return declared_early[1]; }
char small = 3, *where = &small;
global int declared_early[] = {4, 5, 6};
typedef struct { char tag; float4 position; const int *link; } Particle;
static global Particle particles[2] = {{'a', (float4)(1, 2, 3, 4), declared_early + 2}, [1].tag = 'b'};
global const short limits[2][2] = {{1, 2}, {3, 4}};
global int sparse[100000] = {9, 8}, zeroed[7] = {0};
global float negative_zero = -0.0f;
global int *global cursor = &sparse[1];
global char text[] = "hey";
global atomic_int ticket = ATOMIC_VAR_INIT(40);
global long aligned __attribute__((aligned(64)));
typedef global const int Fixed;
Fixed fixed = 6;
global struct { int x, y; } low = {1, 2}, high;
enum { COUNT = sizeof(declared_early) / sizeof(declared_early[0]) };

int next(int *step) {
    enum { START = 10 };
    static int calls = START, *self = &calls;
    return *self += *step;
}
int other(void) { static int calls; return ++calls; }

kernel void k(global int *out) {
    static float scale = 2.5f;
    int one = 1, small_here = small;
    *out = 5;
    out[1] = next(&one);
    out[2] = next(out);
    out[3] = other() + 10 * other();
    out[4] = early() + *where + small_here + COUNT;
    out[5] = particles[0].position.z * scale + *particles[0].link + particles[1].tag + (particles[1].link == 0);
    out[6] = limits[1][0] + sparse[0] + *cursor + sparse[99999] + zeroed[6] + text[2] + sizeof text;
    out[7] = as_int(negative_zero);
    out[8] = atomic_fetch_add(&ticket, 2);
    out[9] = atomic_load(&ticket) + (int)((uintptr_t)&aligned % 64);
    out[11] = fixed + low.y + high.x;
    { int small = 77; out[10] = small; }
}
