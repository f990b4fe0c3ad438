#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { float values[]; };
layout(push_constant) uniform Push { float gain; };

void main() {
  values[gl_GlobalInvocationID.x] *= gain;
}
