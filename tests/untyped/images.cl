kernel void mirror(read_only image2d_t from, sampler_t nearest, write_only image2d_t to) {
    int x = get_global_id(0), width = get_image_width(from);
    float4 sampled = read_imagef(from, nearest, (float2)((x + 0.5f) / width, 0.5f));
    write_imagef(to, (int2)(x, 0), read_imagef(from, (int2)(width - 1 - x, 0)) + 10 * sampled);
}

kernel void edges(read_only image2d_t from, global float *found) {
    const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    const sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    int i = get_global_id(0);
    found[3 * i] = read_imagef(from, border, (int2)(i - 1, 0)).x;
    found[3 * i + 1] = read_imagef(from, tiled, (float2)(i * 0.5f - 0.25f, 0.5f)).x;
    found[3 * i + 2] = read_imagef(from, smooth, (float2)(i, 0.5f)).x;
}
