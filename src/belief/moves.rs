//! One action's transition matrix, laid out for its product with a belief.

use super::pieces::{MARGIN, Pieces, Place, STROKE, Strokes, Tile, Tiles};
use crate::mdp::lanes::WIDTH;
use crate::model::Pomdp;

/// The tiles side by side in a panel.
pub const PANEL: usize = 4;

/// The layout that suits how full the matrix is.
pub enum Moves {
    /// The model's own rows, where pieces would take too much memory.
    Rows,
    /// The tiles that are not zero; and the strokes, where those are faster for a long belief.
    Pieces(Box<Tiles>, Option<Box<Strokes>>),
    /// Every tile: for each panel of columns, the blocks of rows in turn.
    Panels(Vec<[Tile; PANEL]>),
}

impl Moves {
    pub fn new(model: &Pomdp, action: usize) -> Self {
        let blocks = model.states().len().div_ceil(WIDTH);
        let Some(mut tiles) = Tiles::new(model, action) else { return Self::Rows };
        let panels = blocks.div_ceil(PANEL);
        if 3 * tiles.distinct.len() >= 2 * panels * PANEL * blocks {
            let mut dense = vec![[Tile::default(); PANEL]; panels * blocks];
            for Place { from, to, piece } in tiles.places {
                let (from, to) = ((from as usize - MARGIN) / WIDTH, to as usize);
                dense[to / PANEL * blocks + from][to % PANEL] = tiles.distinct[piece as usize];
            }
            return Self::Panels(dense);
        }
        tiles.lift_diagonal();
        // Strokes need a copy of the belief, which takes two cycles for each block.
        let gains = |cycles: usize| cycles + 30 + 2 * blocks < tiles.cycles();
        let fewest = tiles.entries / (STROKE * WIDTH) * Strokes::CYCLES;
        let strokes = gains(fewest).then(|| Pieces::new(model, action)).flatten();
        let strokes = strokes.filter(|strokes| gains(strokes.cycles())).map(Box::new);
        Self::Pieces(Box::new(tiles), strokes)
    }
}
