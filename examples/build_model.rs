//! Builds a model in code, filters a short history through it, and prints it as a model file.
//!
//! A robot in a corridor looks for its charger at the east end. Its wheels slip, and its only
//! sense is an unreliable door detector.

use beliefq::belief::track;
use beliefq::format::{self, Format};
use beliefq::model::Builder;

const CELLS: usize = 6;
const DOORS: [usize; 2] = [1, 4];
const CHARGER: usize = CELLS - 1;

fn main() -> beliefq::Result<()> {
    let model = Builder::new("corridor", CELLS, ["west", "east"], ["wall", "door"])
        .discount(0.95)
        .start(|row| (0..3).for_each(|cell| row.add_fraction(cell, 1, 3)))
        .transitions(|action, cell, row| {
            let target = if action == 0 { cell.saturating_sub(1) } else { CHARGER.min(cell + 1) };
            // Against a wall both are the same cell, and the probabilities add up.
            row.add(target, 0.9);
            row.add(cell, 0.1);
        })
        .emissions(|_, cell, row| match DOORS.contains(&cell) {
            true => row.dense(&[0.2, 0.8]),
            false => row.dense(&[0.9, 0.1]),
        })
        .outcome_rewards(|_, _, next, _| if next == CHARGER { 10.0 } else { -1.0 })
        .terminal([CHARGER])
        .build()?;
    println!("{}", model.summary());

    let east = model.actions().find("east")?;
    let (wall, door) = (model.observations().find("wall")?, model.observations().find("door")?);
    println!("{}", track(&model, &[(east, door), (east, wall), (east, wall)], None)?);

    print!("{}", format::to_string(&model, Format::Yaml)?);
    Ok(())
}
