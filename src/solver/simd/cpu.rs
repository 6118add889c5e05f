//! Picks the vector type at run time. This module holds all of the crate's `unsafe`.
#![allow(unsafe_code)]

use super::vector::{Block, Vector};

/// A computation that works on any [`Vector`]. All that it calls with one must be `#[inline(always)]`.
pub trait Kernel {
    type Output;

    fn run<V: Vector>(self) -> Self::Output;
}

/// A set of instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(Features);

#[derive(Clone, Copy, Debug)]
enum Features {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Cpu {
    pub const PORTABLE: Self = Self(Features::Portable);

    /// Every set that this CPU has, the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let optional = {
            let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2");
            let avx512 = avx2 && is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vl");
            [avx2.then_some(Features::Avx2), avx512.then_some(Features::Avx512)]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let optional: [Option<Features>; 0] = [];
        std::iter::once(Self::PORTABLE).chain(optional.into_iter().flatten().map(Self))
    }

    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// Runs plain code, compiled for this set. `work`, and what it calls, must be `#[inline(always)]` to gain from that.
    pub fn run_plain<T>(self, work: impl FnOnce() -> T) -> T {
        struct Plain<F>(F);

        impl<T, F: FnOnce() -> T> Kernel for Plain<F> {
            type Output = T;

            #[inline(always)]
            fn run<V: Vector>(self) -> T {
                self.0()
            }
        }
        self.run(Plain(work))
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Features::Portable => kernel.run::<Block>(),
            // SAFETY: only `available` makes this value, having seen the features on this CPU.
            #[cfg(target_arch = "x86_64")]
            Features::Avx2 => unsafe { avx2::run(kernel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Features::Avx512 => unsafe { avx2::run_fused(kernel) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    #[allow(clippy::wildcard_imports)]
    use std::arch::x86_64::*;
    use std::ops::{BitAnd, BitOr, BitXor};

    use super::Kernel;
    use crate::solver::simd::vector::{Block, Direction, Vector};

    #[target_feature(enable = "avx2,bmi2")]
    pub fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run::<Avx2>()
    }

    /// The same 256-bit code. With AVX-512 the compiler fuses pairs of logic operations, which speeds up the board.
    #[target_feature(enable = "avx2,bmi2,avx512f,avx512vl")]
    pub fn run_fused<K: Kernel>(kernel: K) -> K::Output {
        kernel.run::<Avx2>()
    }

    #[derive(Clone, Copy)]
    struct Avx2(__m256i);

    macro_rules! avx2 {
        ($intrinsics:expr) => {
            // SAFETY: `Avx2` is private and only the two functions above hand it out, so the CPU has AVX2.
            // No intrinsic used here touches memory.
            unsafe { $intrinsics }
        };
    }

    impl Vector for Avx2 {
        #[inline(always)]
        fn load(block: &Block) -> Self {
            Self(bytemuck::cast(*block))
        }

        #[inline(always)]
        fn block(self) -> Block {
            bytemuck::cast(self.0)
        }

        #[inline(always)]
        fn without(self, other: Self) -> Self {
            Self(avx2!(_mm256_andnot_si256(other.0, self.0)))
        }

        #[inline(always)]
        fn meets(self, other: Self) -> bool {
            // With AVX-512 enabled, the compiler turns `_mm256_testz_si256` into a slow chain of shuffles.
            let is_zero = avx2!(_mm256_cmpeq_epi64((self & other).0, _mm256_setzero_si256()));
            avx2!(_mm256_movemask_pd(_mm256_castsi256_pd(is_zero))) != 0b1111
        }

        #[inline(always)]
        fn add_lanes(self, other: Self) -> Self {
            Self(avx2!(_mm256_add_epi64(self.0, other.0)))
        }

        #[inline(always)]
        fn shift_lanes(self, direction: Direction) -> Self {
            Self(avx2!(match direction {
                Direction::Up => _mm256_alignr_epi8::<8>(self.half_up(), self.0),
                Direction::Down => _mm256_alignr_epi8::<8>(self.0, self.half_down()),
                Direction::Left => _mm256_slli_epi64::<1>(self.0),
                Direction::Right => _mm256_srli_epi64::<1>(self.0),
            }))
        }

        #[inline(always)]
        fn step(self, direction: Direction) -> Self {
            Self(avx2!(match direction {
                Direction::Up => _mm256_alignr_epi8::<2>(self.half_up(), self.0),
                Direction::Down => _mm256_alignr_epi8::<14>(self.0, self.half_down()),
                Direction::Left => _mm256_slli_epi16::<1>(self.0),
                Direction::Right => _mm256_srli_epi16::<1>(self.0),
            }))
        }

        #[inline(always)]
        fn spill(self, direction: Direction) -> Self {
            Self(avx2!(match direction {
                Direction::Up => _mm256_bslli_epi128::<14>(self.half_down()),
                Direction::Down => _mm256_bsrli_epi128::<14>(self.half_up()),
                Direction::Left => _mm256_srli_epi16::<15>(self.0),
                Direction::Right => _mm256_slli_epi16::<15>(self.0),
            }))
        }

        #[inline(always)]
        fn max_words(self, other: Self) -> Self {
            Self(avx2!(_mm256_max_epu16(self.0, other.0)))
        }

        #[inline(always)]
        fn sub_words(self, other: Self) -> Self {
            Self(avx2!(_mm256_subs_epu16(self.0, other.0)))
        }

        #[inline(always)]
        fn interleave_words(self, other: Self) -> [Self; 2] {
            let (low, high) = avx2!((_mm256_unpacklo_epi16(self.0, other.0), _mm256_unpackhi_epi16(self.0, other.0)));
            avx2!([
                Self(_mm256_permute2x128_si256::<0x20>(low, high)),
                Self(_mm256_permute2x128_si256::<0x31>(low, high))
            ])
        }
    }

    // Byte shifts stay within a 128-bit half, so crossing the middle takes one of these.
    impl Avx2 {
        #[inline(always)]
        fn half_up(self) -> __m256i {
            avx2!(_mm256_permute2x128_si256::<0x81>(self.0, self.0))
        }

        #[inline(always)]
        fn half_down(self) -> __m256i {
            avx2!(_mm256_permute2x128_si256::<0x08>(self.0, self.0))
        }
    }

    macro_rules! operators {
        ($($operator:ident::$method:ident = $intrinsic:ident),*) => {$(
            impl $operator for Avx2 {
                type Output = Self;

                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    Self(avx2!($intrinsic(self.0, other.0)))
                }
            }
        )*};
    }
    operators!(BitAnd::bitand = _mm256_and_si256, BitOr::bitor = _mm256_or_si256, BitXor::bitxor = _mm256_xor_si256);
}
