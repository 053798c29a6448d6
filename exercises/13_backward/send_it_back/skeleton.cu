// dy has `outputs` floats, w has `taps`, and dx has `length`.
__global__ void dgrad(int length, int outputs, int taps, int stride, int padding, int dilation,
                      const float* dy, const float* w, float* dx) {
  // TODO: find the outputs that read this thread's element, and the tap that each read it with.
}
