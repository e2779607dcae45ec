
#line 1 "kernel.cl"
float4 f(float4 v) { return v * 0.3f; }
