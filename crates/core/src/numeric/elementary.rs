//! The elementary functions: the C library's where there is one, since CRuby's last digits are that library's, and
//! `libm`'s on bare metal.

macro_rules! elementary {
    ($($name:ident($($argument:ident),*))*) => {
        // SAFETY: C declares each of these with only `double` parameters and result, and defines it for every value.
        #[cfg(unix)]
        unsafe extern "C" {
            $(pub safe fn $name($($argument: f64),*) -> f64;)*
        }
        #[cfg(not(unix))]
        pub use libm::{$($name),*};
    };
}

elementary! {
    acos(x) acosh(x) asin(x) asinh(x) atan(x) atan2(y, x) atanh(x) cbrt(x) cos(x) cosh(x) erf(x) erfc(x) exp(x)
    expm1(x) hypot(x, y) log(x) log10(x) log1p(x) log2(x) pow(x, y) sin(x) sinh(x) tan(x) tanh(x) tgamma(x)
}
