//! Cutting shapes to a panel. A clipping path would cost more than all the rest of a PNG file.

use plotters::style::Color;

use super::canvas::{Canvas, Rect, Spot};
use super::palette::Pen;

/// What lies this near to an edge, in points, is on it but for rounding.
const SLACK: f64 = 0.01;

/// A rectangle of the canvas. What is drawn beyond it is cut off, and never pinned to its edge.
pub struct Window<'a> {
    pub canvas: &'a mut Canvas,
    pub area: Rect,
}

impl Window<'_> {
    /// How far inside one of the four edges a spot is.
    fn depth(&self, edge: usize, (x, y): Spot) -> f64 {
        let area = self.area;
        [x - area.left, area.right() - x, y - area.top, area.bottom() - y][edge] + SLACK
    }

    /// The stretches of a line that are inside an edge.
    fn cut(&self, edge: usize, line: &[Spot]) -> Vec<Vec<Spot>> {
        let (mut stretches, mut current) = (Vec::new(), Vec::new());
        for (index, &to) in line.iter().enumerate() {
            let from = line[index.saturating_sub(1)];
            let (before, after) = (self.depth(edge, from), self.depth(edge, to));
            if before * after < 0.0 {
                let share = before / (before - after);
                current.push((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)));
            }
            if after >= 0.0 {
                current.push(to);
            } else if !current.is_empty() {
                stretches.push(std::mem::take(&mut current));
            }
        }
        stretches.extend((!current.is_empty()).then_some(current));
        stretches
    }

    fn stretches(&self, line: &[Spot]) -> Vec<Vec<Spot>> {
        (0..4).fold(vec![line.into()], |lines, edge| {
            lines.iter().flat_map(|line| self.cut(edge, line)).collect()
        })
    }

    /// A line of one spot is drawn as a dot.
    pub fn line(&mut self, spots: &[Spot], pen: Pen) {
        for stretch in self.stretches(spots) {
            match stretch[..] {
                [alone] => self.canvas.disc(alone, pen.width * 1.5, pen.colour),
                _ => self.canvas.line(&stretch, pen),
            }
        }
    }

    /// Sutherland and Hodgman's clipping: the outline's stretches, joined along each edge in turn.
    pub fn fill(&mut self, corners: &[Spot], colour: impl Color) {
        let inside = (0..4).fold(corners.to_vec(), |mut outline, edge| {
            outline.extend(outline.first().copied());
            self.cut(edge, &outline).concat()
        });
        if !inside.is_empty() {
            self.canvas.fill(&inside, colour);
        }
    }
}
