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
            let basic = |first_code: u16| Some(Colour::Indexed((code - first_code) as u8));
            let bright = |first_code: u16| Some(Colour::Indexed((code - first_code) as u8 + 8));
            match code {
                0 => *self = Self::default(),
                1 => self.bold = true,
                2 => self.dim = true,
                3 => self.italic = true,
                4 => self.underline = rest != [0],
                7 => self.reverse = true,
                22 => {
                    self.bold = false;
                    self.dim = false;
                }
                23 => self.italic = false,
                24 => self.underline = false,
                27 => self.reverse = false,
                30..=37 => self.foreground = basic(30),
                90..=97 => self.foreground = bright(90),
                40..=47 => self.background = basic(40),
                100..=107 => self.background = bright(100),
                39 => self.foreground = None,
                49 => self.background = None,
                38 => self.foreground = colour_after_code(rest, &mut groups),
                48 => self.background = colour_after_code(rest, &mut groups),
                // An underline's colour is not kept, but its values must not be read as codes.
                58 => _ = colour_after_code(rest, &mut groups),
                _ => {}
            }
        }
    }
}

/// A colour's values are the `rest` of its code's group, as in `38:5:1`, or else the next groups, as in `38;5;1`.
fn colour_after_code(rest: &[u16], groups: &mut vte::ParamsIter) -> Option<Colour> {
    match *rest {
        [] => extended(groups.filter_map(|group| group.first().copied())),
        [2, _colour_space, red, green, blue] => extended([2, red, green, blue].into_iter()),
        _ => extended(rest.iter().copied()),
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
