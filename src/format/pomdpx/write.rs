//! Writes POMDPX as APPL reads it: factored if the model is, and otherwise with one state variable.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::factorise::{Law, Laws, Pattern, cover, digits, generalise};
use crate::format::Format;
use crate::format::payments::{EVERY, Payment, Payments};
use crate::format::spelling::{Spelling, allowed, real, renamed};
use crate::model::{Names, Pomdp, Variable};

/// A model's variables, and their laws at the start, in a transition and in an emission.
struct Factors {
    states: Vec<Variable>,
    actions: Vec<Variable>,
    /// Without the observed state variables.
    observations: Vec<Variable>,
    laws: [Laws; 3],
}

impl Factors {
    fn of(model: &Pomdp, factored: bool, spelling: &mut Spelling) -> Option<Self> {
        let variables = |set: &Names| match set.variables() {
            variables if factored && !variables.is_empty() => variables.to_vec(),
            _ => vec![Variable { name: set.noun().into(), values: set.clone(), observed: false }],
        };
        let [states, actions, mut observations] =
            [model.states(), model.actions(), model.observations()].map(variables);
        observations.is_sorted_by_key(|variable| !variable.observed).then_some(())?;
        observations.retain(|variable| !variable.observed);
        let laws = [
            Laws::at_start(model, &states, spelling)?,
            Laws::of(
                model.pairs().map(|(action, state)| model.transition(action, state)),
                &states,
                spelling,
            )?,
            Laws::of(
                model.pairs().map(|(action, next)| model.emission(action, next)),
                &observations,
                spelling,
            )?,
        ];
        Some(Self { states, actions, observations, laws })
    }
}

/// A variable at one time, as the file names it and its values.
struct Slot {
    variable: Variable,
    name: String,
    values: Vec<String>,
}

pub(in crate::format) fn write(
    model: &Pomdp,
    discount: f64,
    out: &mut dyn Write,
    remarks: &mut Vec<String>,
) -> io::Result<()> {
    let mut spelling = Spelling::new(model, Format::Pomdpx);
    let factors = Factors::of(model, true, &mut spelling).or_else(|| {
        remarks.push(
            "the variables depend on each other within a step, so they are written as one".into(),
        );
        Factors::of(model, false, &mut spelling)
    });
    let Factors { states, actions, observations, laws } = factors.ok_or_else(|| {
        io::Error::other(
            "POMDPX holds several start beliefs only as the values of observed state variables \
             that are independent of each other, and this model's are not that: write .yaml",
        )
    })?;
    let groups =
        [(&actions, "", "a"), (&states, "_0", "s"), (&states, "_1", "s"), (&observations, "", "o")];
    let wanted = groups
        .iter()
        .flat_map(|(group, time, _)| group.iter().map(move |v| format!("{}{time}", v.name)));
    let mut names = allowed(&wanted.chain(["reward".into()]).collect(), mend)
        .into_iter()
        .map(|name| escape(&name).into_owned());
    let [actions, before, after, observations] = groups.map(|(group, time, prefix)| {
        let slot = |variable: &Variable| {
            let given = &variable.values;
            let values = match given.is_counted() {
                true => (0..given.len()).map(|index| format!("{prefix}{index}")).collect(),
                false => allowed(given, mend),
            };
            remarks.extend(
                (time != "_1" && !given.is_counted()).then(|| renamed(given, &values)).flatten(),
            );
            let values = values.iter().map(|value| escape(value).into_owned()).collect();
            Slot { variable: variable.clone(), name: names.next().unwrap_or_default(), values }
        };
        group.iter().map(slot).collect::<Vec<_>>()
    });
    let reward = names.next().unwrap_or_default();

    writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
    writeln!(out, "<!-- Written by beliefq {} -->", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "<pomdpx version=\"1.0\" id=\"{}\">", escape(mend(model.name())))?;
    let description = model.description().replace(|c| is_barred(c) && c != '\n' && c != '\t', " ");
    // APPL crashes on an empty one.
    if !description.trim().is_empty() {
        writeln!(out, "<Description>{}</Description>", escape(description))?;
    }
    writeln!(out, "<Discount>{}</Discount>\n<Variable>", real(discount))?;
    for (slot, next) in before.iter().zip(&after) {
        let (name, next, observed) = (&slot.name, &next.name, slot.variable.observed);
        declare(
            out,
            "StateVar",
            &format!("vnamePrev=\"{name}\" vnameCurr=\"{next}\" fullyObs=\"{observed}\""),
            slot,
        )?;
    }
    for (tag, group) in [("ObsVar", &observations), ("ActionVar", &actions)] {
        group
            .iter()
            .try_for_each(|slot| declare(out, tag, &format!("vname=\"{}\"", slot.name), slot))?;
    }
    writeln!(out, "  <RewardVar vname=\"{reward}\"/>\n</Variable>")?;

    let mut writer = Writer { out, spelling };
    writer.section("InitialStateBelief", &before, [&[], &[]], &laws[0])?;
    writer.section("StateTransitionFunction", &after, [&actions, &before], &laws[1])?;
    writer.section("ObsFunction", &observations, [&actions, &after], &laws[2])?;
    writer.rewards(model, &reward, [&actions, &before, &after, &observations])?;
    writeln!(writer.out, "</pomdpx>")
}

/// Whether XML has no way to hold a character.
fn is_barred(c: char) -> bool {
    c.is_control() || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn mend(name: &str) -> String {
    match name {
        "" | "*" | "-" | "null" => format!("_{name}"),
        _ => name.replace(|c: char| c.is_whitespace() || is_barred(c), "_"),
    }
}

fn declare(out: &mut dyn Write, tag: &str, attributes: &str, slot: &Slot) -> io::Result<()> {
    let values = match slot.variable.values.is_counted() {
        true => format!("<NumValues>{}</NumValues>", slot.values.len()),
        false => format!("<ValueEnum>{}</ValueEnum>", slot.values.join(" ")),
    };
    writeln!(out, "  <{tag} {attributes}>\n    {values}\n  </{tag}>")
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    spelling: Spelling,
}

impl Writer<'_> {
    fn section(
        &mut self,
        tag: &str,
        defined: &[Slot],
        given: [&[Slot]; 2],
        laws: &Laws,
    ) -> io::Result<()> {
        if defined.is_empty() {
            return Ok(());
        }
        writeln!(self.out, "<{tag}>")?;
        let sizes: Vec<_> = given.iter().copied().flatten().map(|slot| slot.values.len()).collect();
        let seen: Vec<_> = defined.iter().filter(|slot| slot.variable.observed).collect();
        let parents: Vec<_> = given.into_iter().flatten().chain(seen.iter().copied()).collect();
        for (index, slot) in defined.iter().enumerate() {
            let mut rows = Vec::new();
            for (pattern, id) in cover(&laws.ids(index), &sizes) {
                rows.extend(
                    by_observed(&laws.distinct[id as usize], &seen)
                        .map(|(more, row)| ([&pattern[..], &more].concat(), row)),
                );
            }
            // APPL needs the actions, and in a transition the variable's own earlier value.
            let own = (tag == "StateTransitionFunction").then_some(given[0].len() + index);
            let kept = |at| at < given[0].len() || Some(at) == own;
            let used =
                self.begin("CondProb", &slot.name, &parents, kept, rows.iter().map(|row| &row.0))?;
            for (pattern, cells) in rows {
                let instance = instance(&pattern, &parents, &used);
                // An entry's tags take the room of some forty zeros.
                if cells.len() > 1 && slot.values.len() < 40 * cells.len() {
                    let numbers = self.spelling.dense(cells, slot.values.len(), " ");
                    entry(self.out, &format!("{instance} -"), "ProbTable", &numbers)?;
                    continue;
                }
                for &(value, id) in cells {
                    let instance = format!("{instance} {}", slot.values[value as usize]);
                    entry(self.out, &instance, "ProbTable", self.spelling.text(id))?;
                }
            }
            writeln!(self.out, "    </Parameter>\n  </CondProb>")?;
        }
        writeln!(self.out, "</{tag}>")
    }

    fn rewards(&mut self, model: &Pomdp, name: &str, groups: [&[Slot]; 4]) -> io::Result<()> {
        fn collect(
            paid: &Payment,
            pattern: Pattern,
            below: &[&[Slot]],
            rules: &mut Vec<(Pattern, f64)>,
        ) {
            if let [(EVERY, part)] = &paid.parts[..] {
                return collect(
                    part,
                    [pattern, vec![None; below[0].len()]].concat(),
                    &below[1..],
                    rules,
                );
            }
            let variables = || below[0].iter().map(|slot| &slot.variable);
            let points = paid.parts.iter().map(|(index, part)| (digits(*index, variables()), part));
            for (more, part) in generalise(points) {
                collect(part, [&pattern[..], &more].concat(), &below[1..], rules);
            }
            if paid.usual() != 0.0 {
                rules.push((
                    pattern
                        .into_iter()
                        .chain(below.iter().copied().flatten().map(|_| None))
                        .collect(),
                    paid.usual(),
                ));
            }
        }
        let Payments { ids, distinct } = Payments::of(model, false);
        let parents: Vec<_> = groups.into_iter().flatten().collect();
        let sizes: Vec<_> =
            groups[..2].iter().copied().flatten().map(|slot| slot.values.len()).collect();
        let mut rules = Vec::new();
        for (pattern, id) in cover(&ids, &sizes) {
            collect(&distinct[id as usize], pattern, &groups[2..], &mut rules);
        }
        if rules.is_empty() {
            rules.push((vec![None; parents.len()], 0.0));
        }
        writeln!(self.out, "<RewardFunction>")?;
        let used = self.begin(
            "Func",
            name,
            &parents,
            |at| at < groups[0].len(),
            rules.iter().map(|rule| &rule.0),
        )?;
        for (pattern, reward) in &rules {
            entry(self.out, &instance(pattern, &parents, &used), "ValueTable", &real(*reward))?;
        }
        writeln!(self.out, "    </Parameter>\n  </Func>\n</RewardFunction>")
    }

    /// Opens a table, naming the `parents` that are `kept` or that some pattern tests.
    fn begin<'p>(
        &mut self,
        tag: &str,
        name: &str,
        parents: &[&Slot],
        kept: impl Fn(usize) -> bool,
        patterns: impl Iterator<Item = &'p Pattern> + Clone,
    ) -> io::Result<Vec<usize>> {
        let tested =
            |&at: &usize| kept(at) || patterns.clone().any(|pattern| pattern[at].is_some());
        let used: Vec<_> = (0..parents.len()).filter(tested).collect();
        let names: Vec<_> = used.iter().map(|&at| parents[at].name.as_str()).collect();
        let names = if names.is_empty() { "null".into() } else { names.join(" ") };
        writeln!(
            self.out,
            "  <{tag}>\n    <Var>{name}</Var>\n    <Parent>{names}</Parent>\n    <Parameter type=\"TBL\">"
        )?;
        Ok(used)
    }
}

/// A law's rows, each with its pattern over the observed variables. APPL wants a row for every
/// value of them, so those that cannot occur get the first.
fn by_observed<'l>(
    law: &'l Law,
    seen: &[&Slot],
) -> impl Iterator<Item = (Pattern, &'l [(u32, u32)])> {
    let count =
        if law.len() == 1 { 1 } else { seen.iter().map(|slot| slot.values.len() as u32).product() };
    (0..count).map(move |joint| {
        let values = digits(joint, seen.iter().map(|slot| &slot.variable));
        let row = law.binary_search_by_key(&joint, |row| row.0).unwrap_or(0);
        (values.into_iter().map(|value| (count > 1).then_some(value)).collect(), &law[row].1[..])
    })
}

fn instance(pattern: &Pattern, parents: &[&Slot], used: &[usize]) -> String {
    let word = |&at: &usize| pattern[at].map_or("*", |value| &parents[at].values[value as usize]);
    used.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn entry(out: &mut dyn Write, instance: &str, tag: &str, numbers: &str) -> io::Result<()> {
    writeln!(
        out,
        "      <Entry><Instance>{}</Instance><{tag}>{numbers}</{tag}></Entry>",
        instance.trim_start()
    )
}
