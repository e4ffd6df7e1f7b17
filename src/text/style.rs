//! The look of a character, as select-graphic-rendition escapes set it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

/// Blinking and concealing are left out: a log must not be able to hide its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub foreground: Option<Colour>,
    pub background: Option<Colour>,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
    pub reverse: bool,
}

impl Style {
    pub(super) fn apply(&mut self, parameters: &vte::Params) {
        let mut groups = parameters.iter();
        while let Some(&[code, ref rest @ ..]) = groups.next() {
            let indexed =
                |first: u16, base: u16| Some(Colour::Indexed((code - first + base) as u8));
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                3 | 23 => self.italic = code == 3,
                4 | 24 => self.underline = code == 4 && rest != [0],
                7 | 27 => self.reverse = code == 7,
                22 => (self.bold, self.dim) = (false, false),
                30..=37 => self.foreground = indexed(30, 0),
                90..=97 => self.foreground = indexed(90, 8),
                40..=47 => self.background = indexed(40, 0),
                100..=107 => self.background = indexed(100, 8),
                39 => self.foreground = None,
                49 => self.background = None,
                38 | 48 | 58 => {
                    let colour = match *rest {
                        [] => extended(groups.by_ref().filter_map(|group| group.first().copied())),
                        [2, _, red, green, blue] => extended([2, red, green, blue].into_iter()),
                        _ => extended(rest.iter().copied()),
                    };
                    match code {
                        38 => self.foreground = colour,
                        48 => self.background = colour,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }
}

fn extended(mut values: impl Iterator<Item = u16>) -> Option<Colour> {
    let mut next = || values.next().map(|value| value.min(255) as u8);
    match next()? {
        5 => Some(Colour::Indexed(next()?)),
        2 => Some(Colour::Rgb(next()?, next()?, next()?)),
        _ => None,
    }
}
