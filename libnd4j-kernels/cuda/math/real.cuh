// Real functions, from NVIDIA's maths library.
#pragma once

#define LIBRARY(name) \
    template <class T> INLINE T op_##name(T x) { return name(x); }
LIBRARY(sqrt) LIBRARY(exp) LIBRARY(expm1) LIBRARY(log) LIBRARY(log1p) LIBRARY(log2) LIBRARY(log10)
LIBRARY(sin) LIBRARY(cos) LIBRARY(tan) LIBRARY(asin) LIBRARY(acos) LIBRARY(atan)
LIBRARY(sinh) LIBRARY(cosh) LIBRARY(tanh) LIBRARY(asinh) LIBRARY(acosh) LIBRARY(atanh)
LIBRARY(cbrt) LIBRARY(erf) LIBRARY(erfc)
#undef LIBRARY

// Its digits cancel near its negative zeros.
template <class T> INLINE T op_lgamma(T x) { return lgamma((f64)x); }

template <class T> INLINE T op_atan2(T x, T y) { return atan2(x, y); }
template <class T> INLINE T op_hypot(T x, T y) { return hypot(x, y); }

template <class T> INLINE T op_logaddexp(T x, T y) {
    // Equal infinities have no difference.
    T gap = x == y ? 0 : fabs(x - y);
    return op_maximum(x, y) + log1p(exp(-gap));
}

// It takes the half types as they are, since their neighbours are not those of an `f32`.
template <class T> INLINE T op_nextafter(T x, T y) {
    if constexpr (is_half<T>) {
        f32 from = widen(x), toward = widen(y);
        if (from != from || toward != toward) return {0x7fff};
        if (from == toward) return y;
        if (from == 0) return {(u16)((y.bits & 0x8000) | 1)};
        return {(u16)((toward > from) == (from > 0) ? x.bits + 1 : x.bits - 1)};
    } else {
        return nextafter(x, y);
    }
}
