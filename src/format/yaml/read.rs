//! Reads the keys of a YAML model file, and feeds the builder.

use super::level::{Branch, Form, Leaves, Tables};
use super::probabilities::{Probabilities, Role, Table, Value, fill};
use super::tree::{Entry, Kind, Node, Tree};
use super::{VERSION, sets, syntax};
use crate::base::real;
use crate::format::mistake::{Located, Reading};
use crate::model::{Builder, Names, Numbers, Place, Pomdp, Probability, check_discount, limits};

#[rustfmt::skip]
pub(super) const KEYS: [&str; 15] = [
    "name", "description", "discount", "states", "actions", "observations", "start", "terminal",
    "transitions", "emissions", "rewards", "costs", "definitions", "format", "$schema",
];

pub(in crate::format) fn read(text: &str, file_name: &str) -> Reading<Pomdp> {
    let tree = Tree::parse(text)?;
    let root = tree.root();
    if root.kind() != Kind::Map {
        return root.fail(format!("a model is a map, with keys such as `states`{}", root.hint()));
    }
    #[rustfmt::skip]
    let [
        name, description, discount, states, actions, observations, start, terminal,
        transitions, emissions, rewards, costs, _, format, _,
    ] = root.fields(KEYS)?;
    if let Some(version) = given(format).filter(|version| version.text() != VERSION) {
        return version.fail(format!("this version of beliefq reads format {VERSION} only"));
    }
    if let (Some(_), Some(costs)) = (rewards, costs) {
        return costs.key.fail("give `rewards` or `costs`, not both");
    }
    let required = |entry: Option<_>, key: &str| {
        entry.ok_or_else(|| root.mistake(format!("the key `{key}` is missing")))
    };
    let declared = [(states, "states"), (actions, "actions"), (observations, "observations")];
    let [states, actions, observations] = declared.map(|(entry, key)| required(entry, key));
    let declared = [states?, actions?, observations?].map(|entry: Entry| entry.value);
    let (transitions, emissions) =
        (required(transitions, "transitions")?, required(emissions, "emissions")?);
    let [states, actions, observations] = &sets::read(declared)?;

    // `null` gives no value, unless it is a state's name.
    let naming = |entry: Option<_>| {
        entry
            .map(|e: Entry| e.value)
            .filter(|v| !v.is_null() || states.position(v.text()).is_some())
    };
    let mut numbers = Numbers::default();
    let starts = Starts::read(naming(start), states, &mut numbers)?;
    let first = &starts.beliefs[0];
    let mut entries = starts.entries;
    let mut table = |entry: Entry, columns, role| {
        let mut tables = Tables::new(Probabilities { numbers: &mut numbers, role });
        let table = tables.read(entry.value, &[actions, states, columns])?;
        entries += tables.cells(&table, &[actions, states, columns]);
        limits::probabilities(entries).or_else(|why| entry.key.fail(why))?;
        Ok(Table { at: entry.key.span().start as u32, ..table })
    };
    let only_start = (starts.beliefs.len() == 1).then_some((first, starts.entries));
    let transitions = table(transitions, states, Role::Transitions(only_start))?;
    let emissions = table(emissions, observations, Role::Emissions(states.len()))?;
    let paid = given(rewards.or(costs));
    let cell = [actions, states, states, observations];
    let payments = paid.map(|node| Tables::new(Rewards).read(node, &cell)).transpose()?;

    let name = given(name)
        .map_or(Ok(file_name), |name| name.check_name(name.text()).and(name.scalar("a name")))?;
    let description =
        given(description).filter(|text| text.kind() != Kind::Quoted || !text.text().is_empty());
    let built = Builder::new(name, states.clone(), actions.clone(), observations.clone())
        .description(description.map_or(Ok(""), |text| text.scalar("text"))?)
        .discount(given(discount).map(read_discount).transpose()?)
        .numbers(numbers)
        .costs(costs.is_some())
        .terminal(naming(terminal).map_or(Ok(Vec::new()), |node| read_terminal(node, states))?)
        .starts(
            starts.beliefs.len(),
            |row| starts.weights.iter().enumerate().for_each(|(i, &weight)| row.push(i, weight)),
            |index, row| fill(&starts.beliefs[index], 0, first, states.len(), row),
        )
        .transitions(|action, state, row| {
            if let Ok(given) = descend(&transitions, &[action, state]) {
                fill(given, state, first, states.len(), row);
            }
        })
        .emissions(|action, next, row| {
            if let Ok(given) = descend(&emissions, &[action, next]) {
                fill(given, next, first, observations.len(), row);
            }
        })
        .reward_source(|cell| match payments.as_ref().map(|table| descend(table, cell)) {
            Some(Ok(Branch { form: Form::Leaf(value), .. })) => Some(*value),
            Some(Ok(_)) => None,
            _ => Some(0.0),
        })
        .try_build();
    let model = built.or_else(|(place, message)| {
        let row = |table, path: [usize; 2]| descend(table, &path).unwrap_or_else(|last| last).at;
        let at = match place {
            Place::Transition(action, state) => row(&transitions, [action, state]) as usize,
            Place::Emission(action, next) => row(&emissions, [action, next]) as usize,
            Place::Start(index) => starts.beliefs[index].at as usize,
            Place::Weights => start.map_or(0, |start| start.key.span().start),
            Place::Rewards => paid.map_or(0, |node| node.span().start),
            Place::Sizes | Place::Discount => declared[0].span().start,
        };
        (at..at + 1).fail(message + syntax::slip(text, at))
    })?;
    sets::check_observed(&model, declared[2])?;
    Ok(model)
}

fn given(entry: Option<Entry>) -> Option<Node> {
    entry.map(|entry| entry.value).filter(|value| !value.is_null())
}

/// The part of a table at `path`, or else the last level that there is on the way to it.
#[inline]
fn descend<'t, V>(table: &'t Branch<V>, path: &[usize]) -> Result<&'t Branch<V>, &'t Branch<V>> {
    path.iter().try_fold(table, |table, &index| table.get(index).ok_or(table))
}

fn read_discount(node: Node) -> Reading<f64> {
    real::parse(node.scalar("a number")?).and_then(check_discount).or_else(|why| node.fail(why))
}

fn read_terminal(node: Node, states: &Names) -> Reading<Vec<usize>> {
    match node.kind() {
        Kind::List => node.items().map(|item| sets::find(item, states)).collect(),
        _ => Ok(vec![sets::find(node, states)?]),
    }
}

/// The start: one belief, or several with their weights.
struct Starts {
    weights: Vec<Probability>,
    beliefs: Vec<Table>,
    /// The non-zero entries of all the beliefs.
    entries: f64,
}

impl Starts {
    fn read(node: Option<Node>, states: &Names, numbers: &mut Numbers) -> Reading<Self> {
        let Some(node) = node else {
            let beliefs = vec![Table { at: 0, form: Form::Leaf(Value::Uniform) }];
            return Ok(Self {
                weights: vec![Probability::ONE],
                beliefs,
                entries: states.len() as f64,
            });
        };
        let mut tables = Tables::new(Probabilities { numbers, role: Role::Start });
        let (mut weights, mut beliefs) = (Vec::new(), Vec::new());
        if node.kind() == Kind::List && node.items().any(|item| item.kind() == Kind::Map) {
            for item in node.items() {
                let fields = (item.kind() == Kind::Map).then(|| item.fields(["weight", "belief"]));
                let Some([Some(weight), Some(belief)]) = fields.transpose()? else {
                    return item.fail("each start of a list needs a `weight` and a `belief`");
                };
                let number =
                    tables.leaves.numbers.parse(weight.value.scalar("a probability")?.trim());
                weights.push(number.or_else(|why| weight.value.fail(why))?);
                beliefs.push(tables.read(belief.value, &[states])?);
            }
        } else {
            weights.push(Probability::ONE);
            beliefs.push(tables.read(node, &[states])?);
        }
        let entries = beliefs.iter().map(|belief| tables.cells(belief, &[states])).sum();
        Ok(Self { weights, beliefs, entries })
    }
}

struct Rewards;

impl Leaves for Rewards {
    type Value = f64;

    fn read(&mut self, node: Node, _: &[&Names]) -> Reading<f64> {
        real::parse(node.scalar("a number")?).or_else(|why| node.fail(why))
    }

    fn cells(&self, value: &f64, _: &[&Names]) -> f64 {
        f64::from(*value != 0.0)
    }
}
