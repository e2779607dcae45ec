
#line 1 "kernel.cl"
float f(float x, int i) { return sqrt((float)i) + max(x, 0.0f); }
