//! Writes a `.pomdp` file in the plain form that pomdp-solve and APPL read.

use std::io::{self, Write};

use crate::format::Format;
use crate::format::payments::{Payment, Payments, commonest};
use crate::format::spelling::{Spelling, allowed, is_even, real, renamed};
use crate::model::{Pomdp, Row};

#[rustfmt::skip]
const RESERVED: [&str; 16] = [
    "discount", "values", "states", "actions", "observations", "start", "include", "exclude",
    "T", "O", "R", "uniform", "identity", "reset", "reward", "cost",
];

/// In a set larger than this, statements use indexes, which keeps the file a fraction of the size.
const NAMED: usize = 10_000;

pub(in crate::format) fn write(
    model: &Pomdp,
    discount: f64,
    out: &mut dyn Write,
    remarks: &mut Vec<String>,
) -> io::Result<()> {
    let starts = model.start_weights().columns.len();
    if starts > 1 {
        return Err(io::Error::other(format!(
            "a .pomdp file holds one start belief, and the agent of this model is told which of \
             {starts} holds: write .yaml or .pomdpx"
        )));
    }
    writeln!(out, "# {}, written by beliefq {}", comment(model.name()), env!("CARGO_PKG_VERSION"))?;
    model.description().lines().try_for_each(|line| writeln!(out, "# {}", comment(line)))?;
    writeln!(out, "\ndiscount: {}\nvalues: reward", real(discount))?;
    let mut words = Vec::new();
    for set in [model.states(), model.actions(), model.observations()] {
        let names = if set.is_counted() { vec![set.len().to_string()] } else { allowed(set, mend) };
        let lines: Vec<_> = names.chunks(8).map(|line| line.join(" ")).collect();
        writeln!(out, "{}s: {}", set.noun(), lines.join("\n  "))?;
        if !set.is_counted()
            && let Some(remark) = renamed(set, &names)
        {
            remarks.push(remark);
            for (old, new) in set.iter().zip(&names).filter(|(old, new)| old != *new).take(NAMED) {
                writeln!(out, "# {new} stands for {}", comment(&old))?;
            }
        }
        let indexed = set.is_counted() || set.len() > NAMED;
        words.push(if indexed {
            (0..set.len()).map(|index| index.to_string()).collect()
        } else {
            names
        });
    }
    let (states, actions, observations) = (&words[0], &words[1], &words[2]);
    let mut writer = Writer { out, spelling: Spelling::new(model, Format::Pomdp), states, actions };
    writer.start(model.start_belief(0))?;
    writer.matrices("T", states, |action, state| model.transition(action, state))?;
    writer.matrices("O", observations, |action, next| model.emission(action, next))?;

    let Payments { ids, distinct } = Payments::of(model, true);
    writeln!(writer.out)?;
    if distinct.iter().all(Payment::is_zero) {
        // APPL needs at least one.
        return writeln!(writer.out, "R: * : * : * : * 0");
    }
    for (action, ids) in each(actions, ids.chunks(states.len()).collect()) {
        let common = commonest(ids.iter().copied()).filter(|&id| !distinct[id as usize].is_zero());
        let own = states
            .iter()
            .map(String::as_str)
            .zip(ids.iter().copied())
            .filter(|own| Some(own.1) != common);
        for (state, id) in common.map(|id| ("*", id)).into_iter().chain(own) {
            let erases = common.is_some() && state != "*";
            pay(
                writer.out,
                &format!("R: {action} : {state}"),
                &distinct[id as usize],
                erases,
                &[states, observations],
            )?;
        }
    }
    Ok(())
}

fn comment(text: &str) -> String {
    text.trim().replace(char::is_control, " ")
}

fn mend(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    match name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        true if RESERVED.contains(&name.as_str()) => name + "_",
        true => name,
        false => format!("x{name}"),
    }
}

/// Each item with its name, or just one under `*` if all are equal.
fn each<T: PartialEq>(names: &[String], mut items: Vec<T>) -> Vec<(&str, T)> {
    if items.len() > 1 && items.iter().all(|item| *item == items[0]) {
        return vec![("*", items.swap_remove(0))];
    }
    names.iter().map(String::as_str).zip(items).collect()
}

/// `erases` says that an earlier statement has given these cells something other than 0.
fn pay(
    out: &mut dyn Write,
    head: &str,
    paid: &Payment,
    erases: bool,
    below: &[&Vec<String>],
) -> io::Result<()> {
    if erases || paid.usual() != 0.0 {
        writeln!(out, "{head}{} {}", " : *".repeat(below.len()), real(paid.usual()))?;
    }
    paid.parts.iter().try_for_each(|(index, part)| {
        pay(
            out,
            &format!("{head} : {}", below[0].get(*index as usize).map_or("*", String::as_str)),
            part,
            paid.usual() != 0.0,
            &below[1..],
        )
    })
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    spelling: Spelling,
    states: &'a [String],
    actions: &'a [String],
}

impl Writer<'_> {
    fn start(&mut self, belief: Row) -> io::Result<()> {
        if !is_even(belief) {
            let cells = self.spelling.cells(belief);
            return writeln!(
                self.out,
                "start: {}",
                self.spelling.dense(&cells, self.states.len(), " ")
            );
        } else if belief.columns.len() == self.states.len() {
            return writeln!(self.out, "start: uniform");
        }
        let included: Vec<_> =
            belief.columns.iter().map(|&state| self.states[state as usize].as_str()).collect();
        writeln!(self.out, "start include: {}", included.join(" "))
    }

    fn matrices<'m>(
        &mut self,
        letter: &str,
        columns: &[String],
        row: impl Fn(usize, usize) -> Row<'m>,
    ) -> io::Result<()> {
        let matrix = |action| {
            (0..self.states.len()).map(|state| row(action, state).id() as u32).collect::<Vec<_>>()
        };
        let matrices = each(self.actions, (0..self.actions.len()).map(matrix).collect());
        for (action, (action_name, ids)) in matrices.into_iter().enumerate() {
            writeln!(self.out)?;
            let stays = |state: usize| row(action, state).columns == [state as u32];
            // Other readers take time of the order of states² for this keyword.
            if letter == "T" && columns.len() <= 1000 && (0..columns.len()).all(stays) {
                writeln!(self.out, "T: {action_name}\nidentity")?;
                continue;
            }
            for (state, (state_name, _)) in each(self.states, ids).into_iter().enumerate() {
                let (row, head) =
                    (row(action, state), format!("{letter}: {action_name} : {state_name}"));
                let cells = self.spelling.cells(row);
                if cells.len() == columns.len() && cells.len() > 1 && is_even(row) {
                    writeln!(self.out, "{head}\nuniform")?;
                } else if cells.len() > 1 && 8 * cells.len() > columns.len() {
                    writeln!(
                        self.out,
                        "{head}\n{}",
                        self.spelling.dense(&cells, columns.len(), " ")
                    )?;
                } else {
                    for (column, id) in cells {
                        writeln!(
                            self.out,
                            "{head} : {} {}",
                            columns[column as usize],
                            self.spelling.text(id)
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}
