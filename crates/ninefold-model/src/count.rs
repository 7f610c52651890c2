//! A number of attempts, which may have no limit.

use std::fmt;
use std::ops::{Add, Mul};

/// Arithmetic saturates, and `Unbounded` is above every number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Count {
    Finite(u64),
    Unbounded,
}

impl Count {
    pub const ZERO: Self = Self::Finite(0);
    pub const ONE: Self = Self::Finite(1);

    /// The attempts that a setting which counts retries allows.
    pub fn from_retries(retries: u64) -> Self {
        Self::Finite(retries.saturating_add(1))
    }

    pub fn finite(self) -> Option<u64> {
        match self {
            Self::Finite(count) => Some(count),
            Self::Unbounded => None,
        }
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Finite(a), Self::Finite(b)) => Self::Finite(a.saturating_add(b)),
            _ => Self::Unbounded,
        }
    }
}

impl Mul for Count {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match (self, other) {
            (Self::ZERO, _) | (_, Self::ZERO) => Self::ZERO,
            (Self::Finite(a), Self::Finite(b)) => Self::Finite(a.saturating_mul(b)),
            _ => Self::Unbounded,
        }
    }
}

impl fmt::Display for Count {
    /// Groups thousands: `11,520`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Finite(count) = self else { return f.pad("unbounded") };
        let mut digits = count.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        f.pad(&digits)
    }
}
