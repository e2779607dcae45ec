
#line 1 "kernel.cl"
float f(float x) { const uint m = 1000000007u; return x * 0.5f + (float)6.2831855f; }
