// Unpacks blocks of 4-bit weights, which lie in a byte buffer 6 bytes apart.
typedef struct {
    short scale;
    uchar nibbles[4];
} Block;

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void dequantize(global const uchar *blocks, global float *weights, float gain) {
    global const Block *block = (global const Block *)blocks + get_group_id(0);
    uint lane = get_local_id(0);
    int nibble = block->nibbles[lane / 2] >> lane % 2 * 4 & 15;
    weights[get_global_id(0)] = (nibble - 8) * block->scale * gain;
}
