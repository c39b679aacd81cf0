//! Borrowed JSON reading that keeps byte positions and repeated keys.
