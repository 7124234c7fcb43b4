//! Reads a program's arguments as `getopt_long` does.
//!
//! A set of options is written as one string, such as `"-n --lines"`. Among those that take a value, `-i?` takes one
//! only when it is attached, and `--arg+` takes two.

#[derive(Clone, Copy, Debug)]
struct Given<'a> {
    is_long: bool,
    name: &'a str,
    value: Option<&'a str>,
}

impl Given<'_> {
    /// The entry of the set that names this option.
    fn entry<'s>(&self, set: &'s str) -> Option<&'s str> {
        let dashes = if self.is_long { "--" } else { "-" };
        set.split(' ').find(|entry| entry.trim_end_matches(['?', '+']).strip_prefix(dashes) == Some(self.name))
    }
}

#[derive(Debug, Default)]
pub(super) struct Arguments<'a> {
    options: Vec<Given<'a>>,
    pub(super) operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// For a program whose options may stand anywhere before `--`.
    pub(super) fn mixed(args: &[&'a str], valued: &str) -> Self {
        Self::read(args, valued, false)
    }

    /// For a program whose options end at its first operand.
    pub(super) fn leading(args: &[&'a str], valued: &str) -> Self {
        Self::read(args, valued, true)
    }

    fn read(args: &[&'a str], valued: &str, operand_ends_options: bool) -> Self {
        let mut read = Self::default();
        let mut args = args.iter().copied();
        while let Some(arg) = args.next() {
            if arg == "--" {
                break;
            } else if let Some(long) = arg.strip_prefix("--") {
                let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                read.add(Given { is_long: true, name, value }, valued, &mut args);
            } else if let Some(letters) = arg.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (at, letter) in letters.char_indices() {
                    let (name, attached) = letters[at..].split_at(letter.len_utf8());
                    let option = Given { is_long: false, name, value: None };
                    let takes_value = option.entry(valued).is_some();
                    let value = Some(attached).filter(|attached| takes_value && !attached.is_empty());
                    read.add(Given { value, ..option }, valued, &mut args);
                    if takes_value {
                        break;
                    }
                }
            } else {
                read.operands.push(arg);
                if operand_ends_options {
                    break;
                }
            }
        }
        read.operands.extend(args);
        read
    }

    fn add(&mut self, mut option: Given<'a>, valued: &str, args: &mut impl Iterator<Item = &'a str>) {
        if let Some(entry) = option.entry(valued).filter(|entry| option.value.is_none() && !entry.ends_with('?')) {
            option.value = args.nth(usize::from(entry.ends_with('+')));
        }
        self.options.push(option);
    }

    pub(super) fn has(&self, set: &str) -> bool {
        self.options.iter().any(|option| option.entry(set).is_some())
    }

    /// Whether the long option is given, whole or cut down to no less than `shortest`.
    pub(super) fn has_abbreviated(&self, name: &str, shortest: &str) -> bool {
        self.options
            .iter()
            .any(|option| option.is_long && name.starts_with(option.name) && option.name.starts_with(shortest))
    }

    pub(super) fn values(&self, set: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|option| option.entry(set).is_some()).filter_map(|option| option.value)
    }

    /// The value that counts when the option is given more than once.
    pub(super) fn value(&self, set: &str) -> Option<&'a str> {
        self.values(set).last()
    }
}
