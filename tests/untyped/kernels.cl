typedef struct {
    uchar tag;
    int steps[2];
} Plan;

// Each invocation changes its own copy of the struct. The workgroup size and the local array are the host's.
kernel void rotate_left(global int *data, local int *ring, Plan plan) {
    size_t lane = get_local_id(0);
    plan.steps[lane & 1] += lane;
    ring[lane] = data[lane] * plan.tag + plan.steps[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[lane] = ring[(lane + 1) % get_local_size(0)];
}

constant short squares[4] = {0, 1, 4, 9};

// It has `data` at another binding, and walks a pointer to before its start.
kernel void backwards(global const int *unused, global int *data) {
    int digits = 0;
    for (global int *at = data + 3; at >= data; at--) digits = digits * 10 + squares[*at];
    data[0] = digits;
}

kernel void halves(global const float *wide, global half *narrow) {
    size_t i = get_global_id(0);
    vstore_half(wide[i], 4 * i, narrow);
    vstore_half_rtz(wide[i], 4 * i + 1, narrow);
    vstore_half_rtp(wide[i], 4 * i + 2, narrow);
    vstore_half_rtn(wide[i], 4 * i + 3, narrow);
}

kernel void rounded(global const int *whole, global float *near, global int *cut) {
    size_t i = get_global_id(0);
    vstore3((float3)(convert_float_rtz(whole[i]), convert_float_rtp(whole[i]), convert_float_rtn(whole[i])), i, near);
    vstore3((int3)(convert_char_sat(whole[i]), convert_ushort_sat(whole[i]), convert_int_sat(whole[i] * 2.0f)), i, cut);
}

kernel void together(global int *data) {
    local int copy[5];
    event_t event = async_work_group_copy(copy, data, 5, 0);
    wait_group_events(1, &event);
    int x = copy[get_local_id(0)];
    int sums = 10000 * work_group_reduce_max(x) + 100 * work_group_scan_exclusive_add(x);
    data[get_local_id(0)] = sums + work_group_broadcast(x, 2);
}

kernel void lookup(global int *data) {
    static constant struct { constant short *row; constant char *name; } rows[2] = {{squares, "a"}, {squares + 2, "b"}};
    int i = get_global_id(0);
    data[i] = i < 2 ? rows[i].row[1] : rows[i - 1].name[0];
}

typedef struct Node {
    global struct Node *next;
    int value;
} Node;

// The list is a ring, since lavapipe 26.2 loads through the null that ends a walk.
kernel void linked(global Node *nodes, global int *data) {
    for (int i = 0; i < 3; i++) nodes[i] = (Node){nodes + (i + 2) % 3, data[i]};
    data[0] = 0;
    global Node *node = nodes + 2;
    do data[0] = data[0] * 10 + node->value; while ((node = node->next) != nodes + 2);
}

kernel void report(int x) { printf("%s is %v2hhd or %.1f, 100%%\n", "x", (char2)(x, 3), x * 0.5f); }

// The address of `target` comes as a number, and becomes a pointer in a union that has held another.
kernel void punned(ulong target, global int *data) {
    union { ulong number; global int *pointer; } cells[2];
    cells[0].pointer = data;
    cells[1].number = target;
    cells[get_global_id(0)].pointer[0] += 5;
}

kernel void rounded_doubles(global const double *wide, global float *near, global half *narrow) {
    size_t i = get_global_id(0);
    vstore3((float3)(convert_float_rtz(wide[i]), convert_float_rtp(wide[i]), convert_float_rtn(wide[i])), i, near);
    vstore_half(wide[i], i, narrow);
}

kernel void local_struct(global int *data) {
    local struct { short tags[3]; int count; } all;
    size_t lane = get_local_id(0);
    all.tags[lane] = data[lane];
    if (lane == 0) all.count = 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[lane] = all.count + all.tags[2 - lane];
}

// Only the byte that `data[0]` names is written.
kernel void one_byte(global int *data) {
    union { uchar bytes[4]; int word; } cells[2];
    cells[1].word = 0;
    cells[0].bytes[data[0]] = 7;
    data[0] = cells[0].bytes[data[1]] + cells[data[2]].word;
}

kernel void numbers(global uint *data, ulong other) {
    uint own[4];
    data[0] = (uint)(size_t)(own + data[0]) - (uint)(size_t)own;
    local uint shared[4];
    data[1] = *(global uint *)(other + ((size_t)(shared + data[1]) - (size_t)shared));
}

typedef struct __attribute__((packed)) { uchar tag; uint word; } Packed;

Packed bumped(Packed it) { it.word++; return it; }

kernel void packed(global uint *data, Packed given) {
    Packed others[2] = {{1, 10}, {2, 20}};
    Packed *chosen = data[0] ? &given : others + data[1];
    *chosen = bumped(*chosen);
    data[0] = given.tag;
    data[1] = given.word;
}

// No argument points to a pointer, yet pointers are kept in a buffer.
kernel void scratch(global uint *data, global ulong *room) {
    global uint *global *table = (global uint *global *)room;
    table[0] = data + 1;
    table[1] = data + 2;
    data[0] = *table[data[0]];
}

kernel void axes(global uint *data) {
    data[1] = get_local_size(data[0]);
    data[0] = get_group_id(data[0]);
}

kernel void spaces(global uint *data) {
    local uint shared;
    data[0] = get_fence(data[0] ? (uint *)&shared : (uint *)data) == CLK_LOCAL_MEM_FENCE;
}

kernel void three(global float3 *data) {
    float3 rows[2] = {data->zyx, data->yyy};
    rows[data->x > 0].x = 1;
    *data = rows[0];
}

typedef struct { float a, b; } Pair;

kernel void by_bits(global float *data, global Pair *pairs) {
    *(global uint *)data &= 0x7fffffff;
    pairs[1] = pairs[0];
}

kernel void aligned_down(global uchar *data) {
    size_t at = (size_t)(data + data[0]);
    data[0] = *(global uchar *)(at - at % 4);
}

kernel void specials(global float *data, global double *wide) {
    data[0] *= 0;
    data[1] += 0;
    wide[0] = (float)wide[0];
}

__attribute__((reqd_work_group_size(1, 1, 1))) kernel void alone(global int *data) { data[0] = get_local_size(0); }
