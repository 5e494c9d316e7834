//! The embedded typeface, and laying out SVG with it.

use std::sync::{Arc, LazyLock};

use resvg::usvg::fontdb::Database;
use resvg::usvg::{FontResolver, Options};

static EMBEDDED: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_font_data(
        include_bytes!(concat!(env!("OUT_DIR"), "/LibertinusSerif-Regular.otf")).into(),
    );
    fonts.load_font_data(
        include_bytes!(concat!(env!("OUT_DIR"), "/LibertinusSerif-Italic.otf")).into(),
    );
    Arc::new(fonts)
});

/// Read only for a name in a script that Libertinus lacks, such as Chinese.
static WITH_SYSTEM: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&EMBEDDED);
    fonts.load_system_fonts();
    Arc::new(fonts)
});

/// How to read our own SVG.
pub fn options<'a>() -> Options<'a> {
    let mut options = Options {
        font_family: "Libertinus Serif".into(),
        fontdb: Arc::clone(&EMBEDDED),
        ..Options::default()
    };
    options.font_resolver.select_fallback = Box::new(|character, tried, fonts| {
        *fonts = Arc::clone(&WITH_SYSTEM);
        FontResolver::default_fallback_selector()(character, tried, fonts)
    });
    options
}
