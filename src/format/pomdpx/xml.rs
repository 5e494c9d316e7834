//! An XML document as a tree whose elements and words know their place in the file.
//!
//! Namespaces are not looked at: POMDPs.jl writes `xmlns:=`, which a parser that did would refuse.

use std::borrow::Cow;
use std::ops::Range;

use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::base::text::closest;
use crate::format::DEEPEST;
use crate::format::mistake::{Located, Reading};

pub(super) struct Element<'a> {
    pub name: &'a str,
    /// The start tag after the name.
    attributes: &'a str,
    at: u32,
    /// Where the text is, while it is one piece of the file.
    text_at: u32,
    pub text: Cow<'a, str>,
    pub children: Box<[Element<'a>]>,
}

/// A word of an element's text.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    at: usize,
}

pub(super) fn parse(source: &str) -> Reading<Element<'_>> {
    let mut reader = Reader::from_str(source);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    // Each open element comes with the place in `closed` where its children begin.
    let (mut open, mut closed) = (Vec::<(Element, usize)>::new(), Vec::new());
    loop {
        let at = reader.buffer_position() as usize;
        let event = reader.read_event().or_else(|error| {
            let at = reader.error_position() as usize;
            (at..at + 1).fail(format!("this is not valid XML: {error}"))
        })?;
        let piece = match event {
            Event::Start(tag) => {
                let element = Element::begin(source, at, &tag);
                if open.len() >= DEEPEST {
                    return element.fail(format!("this is nested more than {DEEPEST} deep"));
                } else if open.is_empty() && !closed.is_empty() {
                    return element
                        .fail("a second document begins here, and a file holds one model");
                }
                open.push((element, closed.len()));
                continue;
            }
            Event::End(_) => {
                if let Some((element, first)) = open.pop() {
                    let children = closed.drain(first..).collect();
                    closed.push(Element { children, ..element });
                }
                continue;
            }
            Event::Text(text) => text.into_inner(),
            Event::CData(text) => text.into_inner(),
            Event::GeneralRef(name) => {
                let written = format!("&{};", &*name);
                quick_xml::escape::unescape(&written)
                    .map_or(written.clone(), Cow::into_owned)
                    .into()
            }
            Event::Eof => break,
            _ => continue,
        };
        match open.last_mut() {
            Some((element, _)) if !element.text.is_empty() => {
                element.text.to_mut().push_str(&piece)
            }
            Some((element, _)) if !piece.trim_ascii().is_empty() => {
                (element.text, element.text_at) = (piece, at as u32)
            }
            _ => {}
        }
    }
    let end = source.len()..source.len();
    match open.last() {
        Some((element, _)) => {
            end.fail(format!("the file is cut short: it ends inside <{}>", element.name))
        }
        None => closed
            .pop()
            .ok_or_else(|| (0..0).mistake("this is not XML: there is no <pomdpx> element")),
    }
}

impl<'a> Element<'a> {
    fn begin(source: &'a str, at: usize, tag: &BytesStart) -> Self {
        let inside = source.get(at + 1..at + 1 + tag.len()).unwrap_or("");
        let (name, attributes) =
            inside.split_at(inside.len().saturating_sub(tag.attributes_raw().len()));
        Self {
            name,
            attributes,
            at: at as u32,
            text_at: 0,
            text: "".into(),
            children: Box::default(),
        }
    }

    /// Whether it has this name, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The values of these attributes, which are all that it may have.
    pub fn attributes<const N: usize>(&self, names: [&str; N]) -> Reading<[Option<String>; N]> {
        let mut values = [const { None }; N];
        for attribute in Attributes::new(self.attributes, 0) {
            let attribute =
                attribute.or_else(|why| self.fail(format!("this tag is not valid XML: {why}")))?;
            let key = attribute.key.0;
            let Some(index) = names.iter().position(|name| name.eq_ignore_ascii_case(key)) else {
                return self.fail(format!(
                    "unknown attribute `{key}` of <{}>{}",
                    self.name,
                    choices(key, &names)
                ));
            };
            let value = attribute
                .normalized_value(XmlVersion::Explicit1_0)
                .unwrap_or(attribute.value.clone());
            if values[index].replace(value.trim().to_owned()).is_some() {
                return self.fail(format!("the attribute `{key}` is given twice"));
            }
        }
        Ok(values)
    }

    pub fn require<T>(&self, part: Option<T>, name: &str) -> Reading<T> {
        part.ok_or_else(|| self.mistake(format!("this <{}> lacks its `{name}`", self.name)))
    }

    /// Which of `names` this element has.
    pub fn among(&self, names: &[&str]) -> Reading<usize> {
        let unknown =
            || format!("unknown element `{}` here{}", self.name, choices(self.name, names));
        names.iter().position(|name| self.is(name)).ok_or_else(|| self.mistake(unknown()))
    }

    /// The children of these names, which are all that it may have, and each at most once.
    pub fn parts<const N: usize>(&self, names: [&str; N]) -> Reading<[Option<&Self>; N]> {
        let mut parts = [None; N];
        for child in &self.children {
            if parts[child.among(&names)?].replace(child).is_some() {
                return child.fail(format!("<{}> is given twice", child.name));
            }
        }
        Ok(parts)
    }

    /// The words of an element that holds only text.
    pub fn words(&self) -> Reading<impl Iterator<Item = Word<'_>> + Clone> {
        if let Some(child) = self.children.first() {
            return child.fail(format!("<{}> holds only text, and no <{}>", self.name, child.name));
        }
        Ok(self.text.split_ascii_whitespace().map(|text| {
            let at = match &self.text {
                Cow::Borrowed(whole) => {
                    self.text_at as usize + (text.as_ptr().addr() - whole.as_ptr().addr())
                }
                Cow::Owned(_) => self.at as usize,
            };
            Word { text, at }
        }))
    }
}

fn choices(typed: &str, names: &[&str]) -> String {
    match closest(typed, names).filter(|_| typed.len() < 100) {
        Some(meant) => format!(": did you mean `{meant}`?"),
        None => format!(": expected {}", names.join(" or ")),
    }
}

impl Located for Element<'_> {
    fn span(&self) -> Range<usize> {
        self.at as usize..self.at as usize + 1 + self.name.len()
    }
}

impl Located for Word<'_> {
    fn span(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }
}
