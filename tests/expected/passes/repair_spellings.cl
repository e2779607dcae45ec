
#line 1 "kernel.cl"
float3 f(float4 colour) { return colour.xyz; }
