//! Sets the window's colours, font sizes and widget style.

use eframe::egui::{self, Color32, CornerRadius, FontId, Stroke, TextStyle, vec2};

use crate::controller::Tone;

pub const BACKGROUND: Color32 = Color32::from_rgb(22, 26, 36);
pub const PANEL: Color32 = Color32::from_rgb(30, 35, 48);
pub const BOARD: Color32 = Color32::from_rgb(13, 16, 23);
pub const CONTROL: Color32 = Color32::from_rgb(48, 56, 75);
pub const TEXT: Color32 = Color32::from_rgb(236, 239, 245);
pub const FAINT: Color32 = Color32::from_rgb(166, 176, 196);
pub const DARK_TEXT: Color32 = Color32::from_rgb(32, 30, 40);
pub const TILE: Color32 = Color32::from_rgb(243, 232, 212);
pub const GOLD: Color32 = Color32::from_rgb(247, 190, 92);
pub const BLUE: Color32 = Color32::from_rgb(132, 184, 255);
pub const GREEN: Color32 = Color32::from_rgb(112, 214, 160);
pub const RED: Color32 = Color32::from_rgb(255, 122, 116);

pub fn of_tone(tone: Tone) -> Color32 {
    match tone {
        Tone::Plain => TEXT,
        Tone::Busy => BLUE,
        Tone::Good => GREEN,
        Tone::Bad => RED,
    }
}

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        for (kind, font) in [
            (TextStyle::Heading, FontId::proportional(21.0)),
            (TextStyle::Body, FontId::proportional(15.0)),
            (TextStyle::Button, FontId::proportional(15.0)),
            (TextStyle::Small, FontId::proportional(12.5)),
            (TextStyle::Monospace, FontId::monospace(12.5)),
        ] {
            style.text_styles.insert(kind, font);
        }
        style.spacing.item_spacing = vec2(8.0, 8.0);
        style.spacing.button_padding = vec2(10.0, 6.0);
        style.spacing.interact_size.y = 30.0;
        style.spacing.icon_width = 18.0;
        style.interaction.selectable_labels = false;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, BOARD);
        visuals.weak_text_color = Some(FAINT.gamma_multiply(0.7));
        visuals.selection.bg_fill = Color32::from_rgb(58, 96, 156);
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.noninteractive.bg_stroke.color = CONTROL;
        for (state, light) in [
            (&mut widgets.inactive, 0.0),
            (&mut widgets.hovered, 0.1),
            (&mut widgets.active, 0.2),
            (&mut widgets.open, 0.1),
        ] {
            let fill = CONTROL.lerp_to_gamma(Color32::WHITE, light);
            (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, TEXT);
            (state.corner_radius, state.expansion) = (CornerRadius::same(7), 0.0);
        }
    });
}
