//! A YAML document whose scalars are the text as typed, each node with its place in the file.
//!
//! An alias is a second reference to one node and is never expanded, so memory follows the file.

use std::io::BufReader;
use std::ops::Range;

use libyaml_safer::{Encoding, EventData, Parser, ScalarStyle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::explain;
use crate::format::DEEPEST;
use crate::format::mistake::{Located, Reading};
use crate::model::limits;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A scalar without quotes.
    Plain,
    Quoted,
    List,
    Map,
}

struct Record {
    kind: Kind,
    anchored: bool,
    span: Range<u32>,
    /// A range of `Tree::scalars` or of `Tree::children`. A map's keys and values alternate.
    content: Range<u32>,
}

pub(crate) struct Tree<'a> {
    source: &'a str,
    records: Vec<Record>,
    scalars: String,
    children: Vec<u32>,
}

/// A list or a map whose end has not come yet.
struct Open {
    kind: Kind,
    anchor: Option<String>,
    at: usize,
    first_child: usize,
    /// How many nodes came before it, with aliases expanded.
    before: usize,
}

impl<'a> Tree<'a> {
    pub fn parse(source: &'a str) -> Reading<Self> {
        let mut tree = Self { source, records: vec![], scalars: String::new(), children: vec![] };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(BufReader::new(source.as_bytes()));
        let (mut open, mut pending) = (Vec::<Open>::new(), Vec::<u32>::new());
        let mut anchors = FxHashMap::<String, (u32, usize)>::default();
        let (mut expanded, mut repeated) = (0, 0);
        for event in parser {
            let event = event.map_err(|error| explain(&error, source))?;
            let span = event.start_mark.index as usize..event.end_mark.index as usize;
            if let Some(last) =
                open.last().filter(|last| pending.len() - last.first_child > limits::STATES)
            {
                let length =
                    (pending.len() - last.first_child) / if last.kind == Kind::Map { 2 } else { 1 };
                limits::check(length as f64, limits::STATES, "or more items in one list or map")
                    .or_else(|why| (last.at..last.at + 1).fail(why))?;
            }
            let later_document = open.is_empty() && !pending.is_empty();
            let mut begin = |kind, anchor| {
                let (at, first_child) = (span.start, pending.len());
                open.push(Open { kind, anchor, at, first_child, before: expanded });
                match open.len() > DEEPEST {
                    true => span.fail(format!("this is nested more than {DEEPEST} deep")),
                    false => Ok(()),
                }
            };
            let (node, content) = match event.data {
                EventData::Scalar { value, .. } if later_document && value.is_empty() => continue,
                EventData::Scalar { .. }
                | EventData::SequenceStart { .. }
                | EventData::MappingStart { .. }
                    if later_document =>
                {
                    return span.fail("a second document begins here, and a file holds one model");
                }
                EventData::SequenceStart { anchor, .. } => {
                    begin(Kind::List, anchor)?;
                    continue;
                }
                EventData::MappingStart { anchor, .. } => {
                    begin(Kind::Map, anchor)?;
                    continue;
                }
                EventData::Alias { anchor } => {
                    let Some(&(id, size)) = anchors.get(&anchor) else {
                        return span
                            .fail(format!("no anchor `&{anchor}` is complete before this alias"));
                    };
                    (expanded, repeated) = (expanded + size, repeated + size);
                    limits::check(
                        repeated as f64,
                        limits::ENTRIES,
                        "or more items repeated by aliases",
                    )
                    .or_else(|why| span.fail(why))?;
                    pending.push(id);
                    continue;
                }
                EventData::Scalar { anchor, value, style, .. } => {
                    let kind = if style == ScalarStyle::Plain { Kind::Plain } else { Kind::Quoted };
                    let from = tree.scalars.len();
                    tree.scalars.push_str(&value);
                    let node =
                        Open { kind, anchor, at: span.start, first_child: 0, before: expanded };
                    (node, from..tree.scalars.len())
                }
                EventData::SequenceEnd | EventData::MappingEnd => {
                    let Some(node) = open.pop() else { continue };
                    let from = tree.children.len();
                    tree.children.extend(pending.drain(node.first_child..));
                    (node, from..tree.children.len())
                }
                _ => continue,
            };
            let id = tree.records.len() as u32;
            tree.records.push(Record {
                kind: node.kind,
                anchored: node.anchor.is_some(),
                span: node.at as u32..span.end as u32,
                content: content.start as u32..content.end as u32,
            });
            expanded += 1;
            anchors.extend(node.anchor.map(|anchor| (anchor, (id, expanded - node.before))));
            pending.push(id);
        }
        match tree.records.is_empty() {
            true => (0..0).fail("the file has nothing but comments"),
            false => Ok(tree),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, id: self.records.len() as u32 - 1 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree<'a>,
    pub id: u32,
}

/// A key of a map with its value.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
    /// 0 for the map's own entries, and higher for each map merged in. The lowest holds.
    pub rank: u32,
}

impl<'a> Node<'a> {
    fn record(self) -> &'a Record {
        &self.tree.records[self.id as usize]
    }

    fn content(self) -> Range<usize> {
        self.record().content.start as usize..self.record().content.end as usize
    }

    pub fn kind(self) -> Kind {
        self.record().kind
    }

    pub fn is_scalar(self) -> bool {
        matches!(self.kind(), Kind::Plain | Kind::Quoted)
    }

    /// Whether aliases may refer to it.
    pub fn is_anchored(self) -> bool {
        self.record().anchored
    }

    /// A scalar's text, and nothing for a list or a map.
    pub fn text(self) -> &'a str {
        if self.is_scalar() { &self.tree.scalars[self.content()] } else { "" }
    }

    /// The text of what must be a scalar. `what` says what it stands for.
    pub fn scalar(self, what: &str) -> Reading<&'a str> {
        match self.kind() {
            Kind::List => self.fail(format!("expected {what}, not a list")),
            Kind::Map => self.fail(format!("expected {what}, not a map")),
            _ if self.text().is_empty() => {
                self.fail(format!("{what} is missing here{}", self.hint()))
            }
            _ => Ok(self.text()),
        }
    }

    /// Whether it is one of YAML's ways to give no value.
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Plain && ["", "~", "null"].iter().any(|null| self.is(null))
    }

    /// Whether it is the keyword, in any letter case.
    pub fn is(self, keyword: &str) -> bool {
        self.text().eq_ignore_ascii_case(keyword)
    }

    /// A list's items, or a map's keys and values in turn.
    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + DoubleEndedIterator + Clone {
        let ids = if self.is_scalar() { &[] } else { &self.tree.children[self.content()] };
        ids.iter().map(move |&id| Node { tree: self.tree, id })
    }

    /// A map's entries, followed by those of the maps that `<<` merges into it.
    pub fn entries(self) -> Reading<Vec<Entry<'a>>> {
        let mut entries = Vec::with_capacity(self.items().len() / 2);
        let (mut waiting, mut seen) = (Vec::new(), FxHashSet::default());
        let (mut next, mut rank) = (Some(self), 0);
        while let Some(map) = next {
            let (mut items, mut merges) = (map.items(), false);
            while let (Some(key), Some(value)) = (items.next(), items.next()) {
                if key.kind() != Kind::Plain || key.text() != "<<" {
                    key.scalar("a name")?;
                    entries.push(Entry { key, value, rank });
                } else if std::mem::replace(&mut merges, true) {
                    return key.fail("`<<` is given twice: merge several maps with `<<: [*a, *b]`");
                } else if value.kind() == Kind::List {
                    waiting.extend(value.items().rev().map(|map| (key, map)));
                } else {
                    waiting.push((key, value));
                }
            }
            (next, rank) = (None, rank + 1);
            while let Some((key, map)) = waiting.pop() {
                if map.kind() != Kind::Map {
                    return key.fail("`<<` merges maps, and this is not one");
                } else if seen.insert(map.id) {
                    next = Some(map);
                    break;
                }
            }
        }
        Ok(entries)
    }

    /// The values of a map under keys known beforehand, which may be typed in any letter case.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> Reading<[Option<Entry<'a>>; N]> {
        let mut fields = [None::<Entry>; N];
        for entry in self.entries()? {
            let Some(at) = keys.iter().position(|key| entry.key.is(key)) else {
                return entry.key.fail(super::syntax::unknown_key(entry.key.text(), &keys));
            };
            match fields[at] {
                Some(first) if first.rank == entry.rank => {
                    return entry.key.fail(format!("the key `{}` is given twice", keys[at]));
                }
                Some(_) => {}
                None => fields[at] = Some(entry),
            }
        }
        Ok(fields)
    }

    /// What may have been meant, if the line shows a common slip. It continues a message.
    pub fn hint(self) -> &'static str {
        super::syntax::slip(self.tree.source, self.span().start)
    }
}

impl Located for Node<'_> {
    fn span(&self) -> Range<usize> {
        self.record().span.start as usize..self.record().span.end as usize
    }
}
