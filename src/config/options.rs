//! Our own options: words separated by commas or semicolons, the same in all three places.

use super::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    /// Real loads and stores, where the source has the count.
    Eager,
    /// Markers first, so that loops can count in registers.
    Promote,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub atomic: bool,
    /// The last of `eager` and `promote` wins.
    pub timing: Option<Timing>,
    pub threads: bool,
    pub share: bool,
    pub precise: bool,
}

impl Options {
    /// Adds the words of `list`, which `place` names in an error.
    pub fn with(mut self, list: &str, place: &'static str) -> Result<Self> {
        for word in list.split([',', ';']).map(str::trim) {
            match word {
                "" => {}
                "atomic" => self.atomic = true,
                "eager" => self.timing = Some(Timing::Eager),
                "promote" => self.timing = Some(Timing::Promote),
                "threads" => self.threads = true,
                "share" => (self.share, self.threads) = (true, true),
                "precise" => (self.precise, self.threads) = (true, true),
                _ => {
                    let option = word.escape_debug().to_string();
                    return Err(Error::UnknownOption { option, place });
                }
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(list: &str) -> Result<Options> {
        Options::default().with(list, "a test")
    }

    #[test]
    fn separators_and_spaces_are_alike() {
        let expected = Options {
            atomic: true,
            timing: Some(Timing::Eager),
            ..Options::default()
        };
        for list in ["atomic,eager", "atomic;eager", " eager , atomic;\r\n"] {
            assert_eq!(parse(list), Ok(expected), "{list:?}");
        }
    }

    #[test]
    fn the_last_timing_wins() {
        let options = parse("eager").unwrap().with("promote", "a test").unwrap();
        assert_eq!(options.timing, Some(Timing::Promote));
    }

    #[test]
    fn share_and_precise_imply_threads() {
        assert!(parse("share").unwrap().threads && parse("precise").unwrap().threads);
    }

    #[test]
    fn an_unknown_word_is_named_with_its_place() {
        let message = parse("atomic,egaer").unwrap_err().to_string();
        assert!(message.starts_with("unknown option 'egaer' in a test"));
    }
}
