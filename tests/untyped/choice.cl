// At -O2, clang makes one read of a chosen image.
kernel void either(read_only image2d_t a, read_only image2d_t b, global float4 *found, int which) {
    if (which) *found = read_imagef(a, (int2)(0));
    else *found = read_imagef(b, (int2)(0));
}
