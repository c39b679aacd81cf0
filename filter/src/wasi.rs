//! The two things that Envoy offers through WASI alone.

#![expect(unsafe_code, reason = "wasm32-unknown-unknown has no safe wrapper for these imports")]

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn random_get(out: *mut u8, size: usize) -> u32;
    fn environ_sizes_get(count: &mut usize, size: &mut usize) -> u32;
    fn environ_get(starts: *mut usize, text: *mut u8) -> u32;
}

/// 128 random bits in hex.
pub fn nonce() -> Option<String> {
    let mut bytes = [0; 16];
    // SAFETY: the host writes just the given number of bytes.
    let status = unsafe { random_get(bytes.as_mut_ptr(), bytes.len()) };
    (status == 0).then(|| format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// A variable of the VM's environment, if it is set and fit for a header.
pub fn secret(name: &str) -> Option<String> {
    let (mut count, mut size) = (0, 0);
    // SAFETY: the host writes one word to each.
    (unsafe { environ_sizes_get(&mut count, &mut size) } == 0 && count > 0).then_some(())?;
    let (mut starts, mut text) = (vec![0; count], vec![0; size]);
    // SAFETY: both buffers have the sizes that the host has just given.
    (unsafe { environ_get(starts.as_mut_ptr(), text.as_mut_ptr()) } == 0).then_some(())?;
    let value = text.split(|byte| *byte == 0).find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
    let value = Some(value?.trim_ascii()).filter(|it| !it.is_empty() && it.iter().all(u8::is_ascii_graphic))?;
    String::from_utf8(value.to_vec()).ok()
}
