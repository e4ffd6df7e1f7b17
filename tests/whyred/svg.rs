//! A terminal's screen as an SVG picture.

use vt100::{Cell, Color, Screen};

const PALETTE: [&str; 8] = [
    "#dcdfe4", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#dcdfe4",
];
const PAPER: &str = "#1b1d23";
const FONT: &str = r#"font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15""#;

// These are in pixels.
const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;
const MARGIN: usize = 8;

#[derive(PartialEq)]
struct Look {
    ink: &'static str,
    bold: bool,
    dim: bool,
    inverse: bool,
}

impl Look {
    fn of(cell: &Cell) -> Self {
        let ink = match cell.fgcolor() {
            Color::Idx(index) => PALETTE[usize::from(index % 8)],
            _ => PALETTE[0],
        };
        Self {
            ink,
            bold: cell.bold(),
            dim: cell.dim(),
            inverse: cell.inverse(),
        }
    }
}

pub fn picture(screen: &Screen) -> String {
    let (rows, columns) = screen.size();
    let width = usize::from(columns.get()) * CELL_WIDTH + 2 * MARGIN;
    let height = usize::from(rows.get()) * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = r#"<svg xmlns="http://www.w3.org/2000/svg" "#.to_owned();
    svg += &format!("viewBox=\"0 0 {width} {height}\" width=\"{width}\" ");
    svg += &format!("{FONT} xml:space=\"preserve\">\n");
    svg += &format!("<rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{PAPER}\"/>\n");
    for row in 0..rows.get() {
        let cells: Vec<_> = (0..columns.get())
            .map(|column| screen.cell(row, column).unwrap())
            .collect();
        let y = MARGIN + usize::from(row) * CELL_HEIGHT;
        let mut x = MARGIN;
        for stretch in cells.chunk_by(|left, right| Look::of(left) == Look::of(right)) {
            svg += &elements(stretch, x, y);
            x += stretch.len() * CELL_WIDTH;
        }
    }
    svg + "</svg>\n"
}

/// Draws cells of one look, from the corner at `x` and `y`.
fn elements(cells: &[&Cell], x: usize, y: usize) -> String {
    let look = Look::of(cells[0]);
    let width = cells.len() * CELL_WIDTH;
    let mut svg = String::new();
    let mut ink = look.ink;
    if look.inverse {
        let size = format!("width=\"{width}\" height=\"{CELL_HEIGHT}\"");
        svg += &format!("<rect x=\"{x}\" y=\"{y}\" {size} fill=\"{ink}\"/>\n");
        ink = PAPER;
    }

    let mut text = String::new();
    for cell in cells {
        text += if cell.has_contents() {
            cell.contents()
        } else {
            " "
        };
    }
    if text.trim().is_empty() {
        return svg;
    }
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    let baseline = y + BASELINE;
    svg += &format!("<text x=\"{x}\" y=\"{baseline}\" textLength=\"{width}\" fill=\"{ink}\"");
    if look.bold {
        svg += " font-weight=\"bold\"";
    }
    if look.dim {
        svg += " opacity=\".6\"";
    }
    svg + &format!(">{text}</text>\n")
}
