//! The words of a `.pomdp` file.

use std::ops::Range;

use crate::format::mistake::Located;

/// A word, `:` or `*`. It is empty at the end of the file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl Token<'_> {
    /// Whether this is the keyword, in any letter case.
    pub fn is(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    /// Whether it begins as a number does.
    pub fn is_numeric(&self) -> bool {
        matches!(self.text.as_bytes().first(), Some(b'0'..=b'9' | b'.' | b'+' | b'-'))
    }

    pub fn is_index(&self) -> bool {
        !self.text.is_empty() && self.text.bytes().all(|byte| byte.is_ascii_digit())
    }
}

impl Located for Token<'_> {
    fn span(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }
}

/// The tokens of a text, with one in view.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    pub peek: Token<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, peek: scan(text, 0) }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Token<'a> {
        let next = scan(self.text, self.peek.span().end);
        std::mem::replace(&mut self.peek, next)
    }

    /// Takes a colon if one is next.
    #[inline]
    pub fn colon(&mut self) -> bool {
        self.peek.text == ":" && !self.take().text.is_empty()
    }

    /// The token after the one in view.
    pub fn second(&self) -> Token<'a> {
        scan(self.text, self.peek.span().end)
    }

    /// Whether the statement is over: the file ends, or the next one begins.
    #[inline]
    pub fn at_boundary(&self) -> bool {
        if self.peek.is_numeric() {
            return false;
        }
        let second = self.second();
        self.peek.text.is_empty()
            || second.text == ":"
            || self.peek.is("start") && (second.is("include") || second.is("exclude"))
    }

    /// Whether only white space stands before a token on its line.
    pub fn begins_line(&self, token: Token) -> bool {
        let before = self.text[..token.at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// The first token on the line of the one in view.
    pub fn line_start(&self) -> Token<'a> {
        scan(self.text, self.text[..self.peek.at].rfind('\n').unwrap_or(0))
    }
}

/// For each byte, whether it ends a word.
static ENDS: [bool; 256] = {
    let (mut ends, mut byte) = ([false; 256], 0);
    while byte < 256 {
        ends[byte] = matches!(byte as u8, b' ' | b'\t'..=0x0c | b':' | b'*' | b'#');
        byte += 1;
    }
    ends
};

#[inline(always)]
fn scan(text: &str, mut at: usize) -> Token<'_> {
    let bytes = text.as_bytes();
    loop {
        match bytes.get(at) {
            Some(b'#') => at += text[at..].find('\n').unwrap_or(text.len() - at),
            Some(b' ' | b'\n' | b'\t' | 0x0b | 0x0c) => at += 1,
            Some(b':' | b'*') => return Token { text: &text[at..=at], at },
            _ => break,
        }
    }
    let ends = |&byte: &u8| ENDS[byte as usize];
    let length = bytes[at..].iter().position(ends).unwrap_or(bytes.len() - at);
    Token { text: &text[at..at + length], at }
}
