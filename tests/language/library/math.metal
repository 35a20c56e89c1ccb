// Section 6.6: the maths functions that are exact, and overloads on vectors. accuracy_test.cpp measures the rest.
// math: safe
#include "tests/language/check.h"

TEST(rounding) {
  const float4 x = H(float4(-2.5, -0.25, 0.5, 3.5));
  OUT(ceil(x));  // = -2 -0 1 4
  OUT(floor(x));  // = -3 -1 0 3
  OUT(rint(x));  // = -2 -0 0 4
  OUT(round(x));  // = -3 -0 1 4
  OUT(round(H(0.49999997f)));  // = 0
  OUT(trunc(half4(x)));  // = -2 -0 0 3
  OUT(fract(x));  // = 0.5 0.75 0.5 0.5
  OUT(fract(H(-1e-20f)));  // = 0x1.fffffep-1
  OUT(fract(H(-0.0001h)));  // = 0x1.ffcp-1
  float4 whole;
  OUT(modf(x, whole));  // = -0.5 -0.25 0.5 0.5
  OUT(whole);  // = -2 -0 0 3
  half half_whole;
  OUT(modf(H(-HUGE_VALH), half_whole));  // = -0
  OUT(half_whole);  // = -inf
}

TEST(signs_and_extrema) {
  OUT(abs(H(float2(-1.5, 2))));  // = 1.5 2
  OUT(fabs(H(-1.5h)));  // = 1.5
  OUT(copysign(H(float2(3, -3)), float2(-0.0, 1)));  // = -3 3
  OUT(fmax(H(float3(1, NAN, 5)), 2));  // = 2 2 5
  OUT(fmin(H(half3(1, NAN, 5)), 2));  // = 1 2 2
  OUT(max(H(NAN), NAN));  // = nan
  OUT(min(H(-1.0f), 1.0f));  // = -1
  OUT(fmax3(H(1.0f), 7.0f, NAN));  // = 7
  OUT(fmin3(H(1.0f), -7.0f, 3.0f));  // = -7
  OUT(max3(H(1.0h), 2.0h, 3.0h));  // = 3
  OUT(min3(H(float2(1, 9)), 2, 3));  // = 1 2
  OUT(fmedian3(H(float3(1, 5, 9)), 8, 2));  // = 2 5 8
  OUT(median3(H(NAN), 4.0f, NAN));  // = 4
  OUT(fdim(H(half2(5, 1)), 2));  // = 3 0
  OUT(fma(H(1 + 0x1p-23f), 1 - 0x1p-23f, -1.0f));  // = -0x1p-46
  OUT(fma(H(half2(1 + 0x1p-6f, 2)), half2(1 - 0x1p-6f, 3), half2(-1)));  // = -0x1p-12 5
}

TEST(exponents) {
  int4 exponent;
  OUT(frexp(H(float4(8, -0.75, 0, 0x1p-140)), exponent));  // = 0.5 -0.75 0 0.5
  OUT(exponent);  // = 4 0 0 -139
  int half_exponent;
  OUT(frexp(H(HUGE_VALH), half_exponent));  // = inf
  OUT(ilogb(H(float4(8, 0.75, 0, INFINITY))));  // = 3 -1 -2147483648 2147483647
  OUT(ilogb(H(half(0x1p-24f))));  // = -24
  OUT(ldexp(H(float4(3, 0x1p-126, 0x1p127, 1)), int4(2, 253, -253, 128)));  // = 12 0x1p127 0x1p-126 inf
  OUT(ldexp(H(float2(1, -1)), int2(INT_MAX, INT_MIN)));  // = inf -0
  OUT(ldexp(H(1.5h), -3));  // = 0.1875
  OUT(nextafter(H(float4(1, 1, -1, INFINITY)), float4(2, 0, -2, 0)));  // = 0x1.000002p0 0x1.fffffep-1 -0x1.000002p0 0x1.fffffep127
  OUT(nextafter(H(half4(0, 0, 1, NAN)), half4(-1, -0.0, 1, 1)));  // = -0x1p-24 -0 1 nan
}

TEST(vectors) {
  const float2 x = H(float2(0.5, 2));
  OUT(exp2(x));  // = 1.4142136 4 ~ 1e-6
  OUT(log2(half3(x.x, x.y, 8)));  // = -1 1 3
  OUT(pow(x, 3));  // = 0.125 8 ~ 1e-5
  OUT(atan2(x, x.yx));  // = 0.24497866 1.32581766 ~ 1e-6
  OUT(sqrt(packed_float3(x, 9)));  // = 0.70710678 1.41421356 3
  float2 cosine;
  OUT(sincos(x, cosine));  // = 0.47942554 0.90929743 ~ 1e-6
  OUT(cosine);  // = 0.87758256 -0.41614684 ~ 1e-6
  half half_cosine;
  OUT(sincos(half(x.x), half_cosine));  // = 0.4794 ~ 3e-4
  OUT(half_cosine);  // = 0.8776 ~ 5e-4
  // The result is all but half way between two floats.
  OUT(rsqrt(H(0x1.7431c6p+1f)));  // = 0x1.2c413cp-1
  OUT(exp(bfloat(x.y)));  // = 7.389056 ~ 1e-5
}

TEST(fast_roots_that_differ_between_lanes) {
  const float zero = memory[id];
  OUT(fast::sqrt(H(float4(0, INFINITY, -1, NAN)) + zero));  // = 0 inf nan nan
  OUT(fast::rsqrt(H(float4(0, INFINITY, -1, 0.25)) + zero));  // = inf 0 nan 2
  uint inexact = 0;
  for (uint root = id; root < 4096; root += 32) inexact += fast::sqrt(float(root * root)) != root;
  OUT(inexact);  // = 0
}

TEST(fast_functions_at_the_edges) {
  OUT(fast::exp(H(float4(-INFINITY, -200, 0, 200))));  // = 0 0 1 inf
  OUT(fast::exp2(H(float4(-126, 3, INFINITY, NAN))));  // = 0x1p-126 8 inf nan
  OUT(fast::log2(H(float4(0, 1, INFINITY, -1))));  // = -inf 0 inf nan
  OUT(fast::sqrt(H(float3(0, INFINITY, -1))));  // = 0 inf nan
  OUT(fast::rsqrt(H(float2(0, INFINITY))));  // = inf 0
  OUT(fast::tanh(H(float3(-100, 0, 100))));  // = -1 0 1
  OUT(fast::pow(H(float4(-2, -2, 0, 3)), float4(3, 0.5, 2.5, 0)));  // = -8 nan 0 1 ~ 1e-5
  OUT(fast::fmod(H(float2(6, -7.5)), 3));  // = 0 -1.5
  OUT(fast::fmod(H(1.0f), 0.1f));  // = 0x1.999996p-4
  OUT(fast::sin(H(100.0f)));  // = -0.50636564 ~ 1e-4
  float cosine;
  OUT(fast::sincos(H(0.0f), cosine));  // = 0
  OUT(cosine);  // = 1
}

TEST(constants) {
  OUT(float4(M_E_F, M_LOG2E_F, M_LOG10E_F, M_LN2_F));  // = 2.718281828 1.442695041 0.4342944819 0.6931471806
  OUT(float4(M_LN10_F, M_PI_F, M_PI_2_F, M_PI_4_F));  // = 2.302585093 3.141592654 1.570796327 0.7853981634
  OUT(float4(M_1_PI_F, M_2_PI_F, M_2_SQRTPI_F, M_SQRT2_F));  // = 0.3183098862 0.6366197724 1.128379167 1.414213562
  OUT(float3(M_SQRT1_2_F, MAXFLOAT, HUGE_VALF));  // = 0.7071067812 3.40282347e38 inf
  OUT(half2(M_PI_H, MAXHALF));  // = 3.140625 65504
  OUT(bfloat3(M_PI_BF, MAXBFLOAT, HUGE_VALBF));  // = 3.140625 0x1.fep127 inf
}
