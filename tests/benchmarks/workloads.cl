// The kernels of cuda_backend.cu, statement for statement.

kernel void row_reduction(global const float* values, global const uint* indices, global float* out,
                          uint rows, uint columns) {
  local float partial[128];
  const uint t = get_local_id(0);
  const uint row = get_group_id(0);
  float sum = 0;
  for (uint column = t; column < columns; column += 128) {
    const float value = values[row * columns + column];
    sum += value * value;
  }
  partial[t] = sum;
  for (uint step = 64; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) out[row] = partial[0];
}

kernel void gather_atomics(global const uint* values, global const uint* indices, global uint* out,
                           uint rows, uint columns) {
  const uint row = get_global_id(1);
  if (row >= rows) return;
  const uint from = indices[2 * row] * columns;
  const uint to = indices[2 * row + 1] * columns;
  for (uint column = get_local_id(0); column < columns; column += 32) {
    atomic_add(&out[to + column], values[from + column]);
  }
}

kernel void transpose(global const uint* values, global const uint* indices, global uint* out,
                      uint rows, uint columns) {
  local uint tile[32][33];
  const uint x = get_local_id(0);
  const uint left = get_group_id(0) * 32;
  const uint top = get_group_id(1) * 32;
  for (uint y = get_local_id(1); y < 32; y += 8) {
    if (top + y < rows && left + x < columns) tile[y][x] = values[(top + y) * columns + left + x];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint y = get_local_id(1); y < 32; y += 8) {
    if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
  }
}

kernel void divergent_loop(global const uint* values, global const uint* indices, global uint* out,
                           uint rows, uint columns) {
  const uint i = get_global_id(0);
  if (i >= columns) return;
  uint rounds = 0;
  for (uint a = 65521, b = values[i]; b != 0; ++rounds) {
    const uint rest = a % b;
    a = b;
    b = rest;
  }
  out[i] = rounds;
}
