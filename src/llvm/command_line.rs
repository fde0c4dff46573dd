//! The host's `-mllvm` settings, and how it was built.

use super::shim::{self, Callback, Opaque, text};

/// One of the host's `cl::opt`s. LLVM keeps no record of their types: each reader below is right
/// only for a setting that LLVM declares with that type.
pub struct Setting(Opaque);

impl Setting {
    pub fn find(name: &str) -> Option<Self> {
        // SAFETY: the text outlives the call.
        let option = unsafe { shim::instrlower_setting(text(name)) };
        (!option.is_null()).then_some(Self(option))
    }

    /// The setting, if it was written on the command line.
    pub fn given(name: &str) -> Option<Self> {
        // SAFETY: registered options live as long as the process.
        Self::find(name).filter(|setting| unsafe { shim::instrlower_setting_is_given(setting.0) })
    }

    pub fn as_bool(&self) -> bool {
        // SAFETY: every cl::opt has room for a scalar value at this place.
        unsafe { shim::instrlower_setting_bool(self.0) }
    }

    /// Also reads an enumeration, which is stored alike.
    pub fn as_unsigned(&self) -> u32 {
        // SAFETY: as above.
        unsafe { shim::instrlower_setting_unsigned(self.0) }
    }

    pub fn as_double(&self) -> f64 {
        // SAFETY: as above.
        unsafe { shim::instrlower_setting_double(self.0) }
    }
}

/// Adds a string setting, and calls `on_value` each time that it appears.
pub fn add_setting(name: &'static str, help: &'static str, on_value: fn(&[u8])) {
    let on_value = Callback::new(move |_, value, _| {
        on_value(value);
        true
    });
    // SAFETY: LLVM keeps both texts, which are static.
    unsafe { shim::instrlower_add_setting(text(name), text(help), on_value) }
}

/// Whether this LLVM's tools can read compressed names.
pub fn has_zlib() -> bool {
    shim::instrlower_has_zlib()
}
