// What llvm-spirv makes of this, with debug information and from clang at -O2, breaks many rules of SPIR-V.

constant char *constant names[2] = {"one", "three"};

kernel void reversed(global unsigned *data) {
    unsigned v = data[0];
    v = (v >> 1 & 0x55555555) | (v & 0x55555555) << 1;
    v = (v >> 2 & 0x33333333) | (v & 0x33333333) << 2;
    v = (v >> 4 & 0x0f0f0f0f) | (v & 0x0f0f0f0f) << 4;
    v = (v >> 8 & 0x00ff00ff) | (v & 0x00ff00ff) << 8;
    data[0] = v >> 16 | v << 16;
    data[1] = names[data[1]][2];
}
