//! ULEB128 numbers. The `leb128` crate needs `std`.

use crate::Malformed;

const MORE: u8 = 0x80;

#[inline(always)]
pub fn write(mut number: u64, out: &mut impl Extend<u8>) {
    while number >= MORE.into() {
        out.extend([number as u8 | MORE]);
        number >>= 7;
    }
    out.extend([number as u8]);
}

/// Removes one number from the front.
#[inline(always)]
pub fn take(bytes: &mut &[u8]) -> Result<u64, Malformed> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first().ok_or(Malformed)?;
        number |= (u64::from(byte & !MORE).checked_shl(shift)).ok_or(Malformed)?;
        if byte & MORE == 0 {
            return Ok(number);
        }
        shift += 7;
    }
}

/// The same, for an index or a length.
#[inline(always)]
pub fn take_usize(bytes: &mut &[u8]) -> Result<usize, Malformed> {
    take(bytes)?.try_into().map_err(|_| Malformed)
}
