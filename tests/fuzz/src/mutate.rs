//! A mutation for text, whose sizes libFuzzer would seldom turn into the extreme ones.

const NUMBERS: &str = "0 1 2 3 5 31 32 33 64 -1 -2 65536 2147483647 2147483648 -2147483648 4294967296 \
    4611686018427387904 9223372036854775807 -9223372036854775808 18446744073709551615 1e308 0.5";

/// Half of the time, puts one of [`NUMBERS`] in the place of a run of digits. Gives the new size.
pub fn numbers(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (pick, place) = (seed as usize / 2 % 256, seed as usize / 512);
    let is_start = |&at: &usize| data[at].is_ascii_digit() && !data[at - 1].is_ascii_alphanumeric();
    let starts: Vec<_> = (1..size).filter(is_start).collect();
    let number = NUMBERS.split(' ').cycle().nth(pick).unwrap_or_default().as_bytes();
    if seed.is_multiple_of(2) || starts.is_empty() || size + number.len() > max_size {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let start = starts[place % starts.len()];
    let end = (start..size).find(|&at| !data[at].is_ascii_digit()).unwrap_or(size);
    data.copy_within(end..size, start + number.len());
    data[start..][..number.len()].copy_from_slice(number);
    size - (end - start) + number.len()
}
