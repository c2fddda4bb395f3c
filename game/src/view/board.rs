//! Draws the tiles, and reports which one was clicked.

use std::f32::consts::PI;

use eframe::egui::emath::easing;
use eframe::egui::epaint::RectShape;
use eframe::egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Rect, Sense, Stroke, StrokeKind, TextureId, Ui,
    Vec2, pos2, vec2,
};

use super::theme;
use crate::controller::{Animation, AnimationKind, Controller};
use crate::model::{Board, GAP, Side, Tile};

#[derive(Clone, Copy)]
struct Grid {
    square: Rect,
    side: Side,
}

impl Grid {
    fn cell_size(self) -> f32 {
        self.square.width() / self.side.get() as f32
    }

    fn cell(self, cell: usize) -> Rect {
        let corner =
            vec2(self.side.column(cell) as f32, self.side.row(cell) as f32) * self.cell_size();
        Rect::from_min_size(self.square.min + corner, Vec2::splat(self.cell_size()))
    }
}

pub fn show(
    ui: &mut Ui,
    board_area: Rect,
    controller: &Controller,
    picture: Option<TextureId>,
) -> Option<Tile> {
    let (board, animation) = (controller.board(), controller.animation());
    let grid = Grid { square: board_area.shrink(board_area.width() * 0.022), side: board.side() };
    let response = ui.allocate_rect(board_area, Sense::CLICK);
    let under = |place| (0..board.side().cells()).find(|&cell| grid.cell(cell).contains(place));
    let pointed = response.hover_pos().and_then(under).filter(|_| !controller.is_showing_search());
    let movable = pointed.filter(|&cell| board.slide(board.at(cell).into()).is_some());
    if movable.is_some() {
        ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
    }

    let is_won = board.is_solved() && animation.is_none();
    let (shake, refused) = match animation {
        Some(Animation { kind: AnimationKind::Refusal, fraction, .. }) => {
            (6.0 * (1.0 - fraction) * (fraction * 7.0 * PI).sin(), true)
        }
        _ => (0.0, false),
    };
    let rim = match () {
        () if refused => theme::RED,
        () if is_won => theme::GREEN,
        () if controller.is_showing_search() => theme::BLUE,
        () => theme::CONTROL,
    };
    let painter = ui.painter();
    let border = Stroke::new(2.5, rim);
    painter.rect(board_area, board_area.width() * 0.035, theme::BOARD, border, StrokeKind::Outside);
    if let Some(picture) = picture.filter(|_| is_won) {
        let whole = RectShape::filled(grid.square, board_area.width() * 0.02, Color32::WHITE);
        painter.add(whole.with_texture(picture, WHOLE_PICTURE));
    } else {
        for (cell, &tile) in board.tiles().iter().enumerate().filter(|(_, tile)| **tile != GAP) {
            let is_refused = controller.refused_tile() == Some(tile);
            let mut place =
                grid.cell(cell).translate(vec2(if is_refused { shake } else { 0.0 }, 0.0));
            if let Some(Animation { kind: AnimationKind::Slide(slide), fraction, .. }) = animation
                && slide.to == cell
            {
                place = grid.cell(slide.from).lerp_towards(&place, easing::cubic_out(fraction));
            }
            let colour = match () {
                () if is_refused => theme::RED,
                () if is_won => theme::GREEN,
                () if board.side().home(tile) == cell => theme::GOLD,
                () if controller.is_showing_search() => theme::TILE.lerp_to_gamma(theme::BLUE, 0.6),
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

/// Draws a small copy of `board` that takes no input.
pub fn miniature(ui: &mut Ui, board: Board, across: f32) {
    let (square, _) = ui.allocate_exact_size(Vec2::splat(across), Sense::hover());
    let grid = Grid { square, side: board.side() };
    for (cell, &tile) in board.tiles().iter().enumerate().filter(|(_, tile)| **tile != GAP) {
        number_tile(ui.painter(), grid.cell(cell), tile, theme::TILE);
    }
}

fn number_tile(painter: &Painter, cell: Rect, tile: Tile, colour: Color32) {
    let (cell_size, body) = (cell.width(), cell.shrink(cell.width() * 0.035));
    let face = body.with_max_y(body.max.y - cell_size * 0.04);
    painter.rect_filled(body, cell_size * 0.09, colour.lerp_to_gamma(theme::DARK_TEXT, 0.35));
    painter.rect_filled(face, cell_size * 0.09, colour);
    let font_size = (cell_size * 0.42).max(cell_size.min(18.0) * 0.6);
    numeral(painter, face, tile, font_size, theme::DARK_TEXT);
}

fn picture_tile(
    painter: &Painter,
    cell: Rect,
    tile: Tile,
    side: Side,
    picture: TextureId,
    badge: Color32,
) {
    let (cell_size, part) =
        (cell.width(), Grid { square: WHOLE_PICTURE, side }.cell(side.home(tile)));
    let face = cell.shrink(cell_size * 0.015);
    let shape = RectShape::filled(face, cell_size * 0.06, Color32::WHITE);
    painter.add(shape.with_texture(picture, part.shrink(part.width() * 0.015)));
    let corner = Rect::from_min_size(face.min + Vec2::splat(5.0), vec2(26.0, 20.0));
    painter.rect_filled(corner, 6.0, Color32::from_black_alpha(150));
    numeral(painter, corner, tile, 13.0, badge);
}

/// Draws a tile's number. The font is thin, so the number is drawn at several offsets to look bold.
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
