// Pointers in typedefs, arrays, structs and unions, and through casts.
// target: cl1.1
// options: -cl-std=CL2.0
// args: buf:int32 buf:int32
// size: 192 / 48
typedef int *Cursor;
typedef const Cursor FixedCursor;
typedef int Pair[2];
typedef struct { const int *data; int length; } View;
struct Nested { int tag; View views[2]; struct { int *shared; }; };
typedef struct Node *Link;
typedef struct Node { Link next; int value; } Node;
union Pun { const int *ints; const uchar *bytes; };

int first(FixedCursor c) { return *c; }
int both(Pair *pair) { return (*pair)[0] - (*pair)[1]; }
int last(View view) { return view.data[view.length - 1]; }
int through(const struct Nested *n) { return last(n->views[1]) + *n->shared; }
int low_byte(const void *p) { return *(const uchar *)p; }

kernel void k(global int *in, global int *out) {
    local int tile[48];
    local Node nodes[48];
    size_t i = get_global_id(0), l = get_local_id(0);
    int mine = i;
    tile[l] = in[i];
    nodes[l].value = in[i + 1];
    nodes[l].next = nodes + (l + 1) % 48;
    barrier(CLK_LOCAL_MEM_FENCE);
    Cursor a = in + i, b = tile + 47 - l, *indirect = &a;
    const int *rows[2] = {in + 5, 0};
    rows[1] = &in[i];
    struct Nested nested = {1, {{in, 2}, [1] = {.length = 3, .data = in + i}}, tile};
    union Pun pun;
    pun.ints = in + i;
    uintptr_t address = (uintptr_t)(in + i);
    Link link = &nodes[l];
    global int *result = out + 8 * i;
    result[0] = first(a) + 3 * first(b) + 5 * first(&mine) + **indirect;
    result[1] = rows[i & 1][2] + both((Pair *)(in + i)) + both((Pair *)tile);
    result[2] = through(&nested) + last((View){in + 7, 2});
    result[3] = pun.bytes[0] + low_byte(tile + l) + low_byte(in + i);
    result[4] = *(int *)(address & ~(uintptr_t)15) + ((int4 *)in)[i].y;
    result[5] = link->next->next->value;
}
