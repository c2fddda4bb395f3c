//! Draws the tiles, and says which was clicked.

use std::f32::consts::PI;

use eframe::egui::emath::easing;
use eframe::egui::epaint::RectShape;
use eframe::egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Rect, Sense, Stroke, StrokeKind, TextureId, Ui,
    Vec2, pos2, vec2,
};

use super::theme;
use crate::controller::{Controller, Motion, MotionKind};
use crate::model::{Board, GAP, Side, Tile};

/// Where the cells of a board lie in a square.
#[derive(Clone, Copy)]
struct Grid {
    square: Rect,
    side: Side,
}

impl Grid {
    fn pitch(self) -> f32 {
        self.square.width() / self.side.get() as f32
    }

    fn cell(self, cell: usize) -> Rect {
        let corner = vec2(self.side.column(cell) as f32, self.side.row(cell) as f32) * self.pitch();
        Rect::from_min_size(self.square.min + corner, Vec2::splat(self.pitch()))
    }
}

pub fn show(
    ui: &mut Ui,
    tray: Rect,
    controller: &Controller,
    picture: Option<TextureId>,
) -> Option<Tile> {
    let (board, motion) = (controller.board(), controller.motion());
    let grid = Grid { square: tray.shrink(tray.width() * 0.022), side: board.side() };
    let response = ui.allocate_rect(tray, Sense::CLICK);
    let under = |place| (0..board.side().cells()).find(|&cell| grid.cell(cell).contains(place));
    let pointed = response.hover_pos().and_then(under).filter(|_| !controller.is_filming());
    let movable = pointed.filter(|&cell| board.slide(board.at(cell).into()).is_some());
    if movable.is_some() {
        ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
    }

    let is_won = board.is_solved() && motion.is_none();
    let (shake, refused) = match motion {
        Some(Motion { kind: MotionKind::Refusal, share, .. }) => {
            (6.0 * (1.0 - share) * (share * 7.0 * PI).sin(), true)
        }
        _ => (0.0, false),
    };
    let rim = match () {
        () if refused => theme::RED,
        () if is_won => theme::GREEN,
        () if controller.is_filming() => theme::BLUE,
        () => theme::CONTROL,
    };
    let painter = ui.painter();
    let border = Stroke::new(2.5, rim);
    painter.rect(tray, tray.width() * 0.035, theme::TRAY, border, StrokeKind::Outside);
    if let Some(picture) = picture.filter(|_| is_won) {
        let whole = RectShape::filled(grid.square, tray.width() * 0.02, Color32::WHITE);
        painter.add(whole.with_texture(picture, WHOLE_PICTURE));
    } else {
        for (cell, &tile) in board.tiles().iter().enumerate().filter(|(_, tile)| **tile != GAP) {
            let is_refused = controller.refused_tile() == Some(tile);
            let mut place =
                grid.cell(cell).translate(vec2(if is_refused { shake } else { 0.0 }, 0.0));
            if let Some(Motion { kind: MotionKind::Slide(slide), share, .. }) = motion
                && slide.to == cell
            {
                place = grid.cell(slide.from).lerp_towards(&place, easing::cubic_out(share));
            }
            let colour = match () {
                () if is_refused => theme::RED,
                () if is_won => theme::GREEN,
                () if board.side().home(tile) == cell => theme::GOLD,
                () if controller.is_filming() => theme::TILE.lerp_to_gamma(theme::BLUE, 0.6),
                () => theme::TILE,
            };
            match picture {
                Some(picture) => picture_tile(painter, place, tile, board.side(), picture, colour),
                None => number_tile(painter, place, tile, colour),
            }
            if is_refused || movable == Some(cell) {
                let stroke = Stroke::new(3.0, if is_refused { theme::RED } else { theme::BLUE });
                let outline = place.shrink(place.width() * 0.02);
                painter.rect_stroke(outline, place.width() * 0.1, stroke, StrokeKind::Middle);
            }
        }
    }
    let clicked = response.interact_pointer_pos().filter(|_| response.clicked()).and_then(under);
    clicked.map(|cell| board.at(cell)).filter(|&tile| tile != GAP)
}

const WHOLE_PICTURE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

/// A small one, to say which board is meant.
pub fn miniature(ui: &mut Ui, board: Board, across: f32) {
    let (square, _) = ui.allocate_exact_size(Vec2::splat(across), Sense::hover());
    let grid = Grid { square, side: board.side() };
    for (cell, &tile) in board.tiles().iter().enumerate().filter(|(_, tile)| **tile != GAP) {
        number_tile(ui.painter(), grid.cell(cell), tile, theme::TILE);
    }
}

fn number_tile(painter: &Painter, cell: Rect, tile: Tile, colour: Color32) {
    let (pitch, body) = (cell.width(), cell.shrink(cell.width() * 0.035));
    let face = body.with_max_y(body.max.y - pitch * 0.04);
    painter.rect_filled(body, pitch * 0.09, colour.lerp_to_gamma(theme::INK, 0.35));
    painter.rect_filled(face, pitch * 0.09, colour);
    numeral(painter, face, tile, (pitch * 0.42).max(pitch.min(18.0) * 0.6), theme::INK);
}

fn picture_tile(
    painter: &Painter,
    cell: Rect,
    tile: Tile,
    side: Side,
    picture: TextureId,
    badge: Color32,
) {
    let (pitch, part) = (cell.width(), Grid { square: WHOLE_PICTURE, side }.cell(side.home(tile)));
    let face = cell.shrink(pitch * 0.015);
    let shape = RectShape::filled(face, pitch * 0.06, Color32::WHITE);
    painter.add(shape.with_texture(picture, part.shrink(part.width() * 0.015)));
    let corner = Rect::from_min_size(face.min + Vec2::splat(5.0), vec2(26.0, 20.0));
    painter.rect_filled(corner, 6.0, Color32::from_black_alpha(150));
    numeral(painter, corner, tile, 13.0, badge);
}

/// The font is a light one, so it is drawn several times over for weight.
fn numeral(painter: &Painter, place: Rect, tile: Tile, size: f32, colour: Color32) {
    let galley =
        painter.layout_no_wrap(tile.to_string(), FontId::proportional(size.round()), colour);
    let corner = Align2::CENTER_CENTER.anchor_size(place.center(), galley.size()).min;
    let weight = (size / 24.0) as usize;
    for (right, down) in (0..=weight).flat_map(|right| (0..=weight).map(move |down| (right, down)))
    {
        let shift = vec2(right as f32, down as f32) - Vec2::splat(weight as f32 / 2.0);
        painter.galley(corner + shift, galley.clone(), colour);
    }
}
