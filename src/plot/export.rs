//! One drawing as PDF, SVG and PNG.

use std::sync::Arc;

use krilla::geom::Size;
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::{ImageKind, Indent, Tree, WriteOptions};
use serde::{Deserialize, Serialize};

use super::canvas::{Canvas, UNITS};
use super::{escape, fonts};
use crate::{Error, Result};

const DOTS_PER_INCH: f64 = 300.0;
const CREATOR: &str = concat!("beliefq ", env!("CARGO_PKG_VERSION"));
/// The longest page that PDF allows, in points.
const TALLEST: f64 = 14_400.0;

/// A kind of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// With its fonts embedded
    Pdf,
    /// With its text as outlines
    Svg,
    /// At 300 dots an inch
    Png,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Pdf, Self::Svg, Self::Png];

    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Pdf => "pdf",
            Self::Svg => "svg",
            Self::Png => "png",
        }
    }
}

/// A finished canvas, with its text laid out.
pub(super) struct Drawing {
    tree: Tree,
    texts: Vec<String>,
    width: f64,
    height: f64,
}

fn failed(cause: impl std::fmt::Debug) -> Error {
    Error::input(format!("cannot draw the figure: {cause:?}"))
}

impl Drawing {
    pub fn new(Canvas { body, images, texts }: Canvas, width: f64, height: f64) -> Result<Self> {
        if height > TALLEST {
            let inches = (height / 72.0).round();
            return Err(Error::input(format!(
                "the figure would be {inches} inches tall, and 200 is the limit: \
                 draw fewer models or learners in it"
            )));
        }
        let (w, h) = ((width * UNITS).round(), (height * UNITS).round());
        let svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{w}" height="{h}" stroke-linejoin="round"><rect width="{w}" height="{h}" fill="white"/>{body}</svg>"#
        );
        let mut options = fonts::options();
        options.image_href_resolver.resolve_string = Box::new(|index, _| {
            Some(ImageKind::PNG(Arc::clone(images.get(index.parse::<usize>().ok()?)?)))
        });
        let tree = Tree::from_str(&svg, &options).map_err(failed)?;
        Ok(Self { tree, texts, width, height })
    }

    pub fn encode(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Pdf => self.pdf(),
            Format::Svg => Ok(self.svg().into_bytes()),
            Format::Png => self.png(),
        }
    }

    fn pdf(&self) -> Result<Vec<u8>> {
        let size = Size::from_wh(self.width as f32, self.height as f32);
        let size = size.ok_or_else(|| failed("no area"))?;
        // pdfTeX writes version 1.5, and warns about a figure that is newer.
        let version = krilla::configure::PdfVersion::Pdf15;
        let configuration = krilla::configure::ConfigurationBuilder::new().with_version(version);
        let configuration = configuration.finish().map_err(failed)?;
        let settings = krilla::SerializeSettings { configuration, ..Default::default() };
        let mut document = krilla::Document::new_with(settings);
        document.set_metadata(Metadata::new().creator(CREATOR.into()));
        let mut page = document.start_page_with(PageSettings::new(size));
        let mut surface = page.surface();
        surface.draw_svg(&self.tree, size, SvgSettings::default());
        surface.finish();
        page.finish();
        document.finish().map_err(failed)
    }

    /// Text becomes outlines, which look the same everywhere; the words go in the description.
    fn svg(&self) -> String {
        let options =
            WriteOptions { coordinates_precision: 0, indent: Indent::None, ..Default::default() };
        let written = self.tree.to_string(&options);
        let (_, content) = written.split_once('>').unwrap_or_default();
        let (Self { width, height, .. }, size) = (self, self.tree.size());
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width:.2}pt\" height=\"{height}pt\" viewBox=\"0 0 {} {}\" role=\"img\">\n\
             <!-- {CREATOR} -->\n<desc>{}</desc>\n{content}\n",
            size.width(),
            size.height(),
            escape::xml(&self.texts.join("; ")),
        )
    }

    fn png(&self) -> Result<Vec<u8>> {
        let [width, height] =
            [self.width, self.height].map(|l| (l / 72.0 * DOTS_PER_INCH).round() as u32);
        let mut pixmap = Pixmap::new(width, height).ok_or_else(|| failed("no area"))?;
        pixmap.fill(Color::WHITE);
        let scale = (DOTS_PER_INCH / 72.0 / UNITS) as f32;
        resvg::render(&self.tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
        let rgb: Vec<[u8; 3]> =
            pixmap.pixels().iter().map(|p| [p.red(), p.green(), p.blue()]).collect();
        Ok(encode_png(width, height, rgb.as_flattened()))
    }
}

/// A PNG file of `width × height` RGB pixels that knows its printed size.
pub(super) fn encode_png(width: u32, height: u32, pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    let per_metre = (DOTS_PER_INCH / 0.0254).round() as u32;
    let unit = png::Unit::Meter;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
    encoder.set_color(png::ColorType::Rgb);
    // The usual level takes four times as long, to save a third of a small file.
    encoder.set_deflate_compression(png::DeflateCompression::Level(1));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("the pixels fill the picture, and memory takes any write");
    file
}
