/* The bytes between ranks. */

function showMatrix() {
    const MARGIN = 36;
    const placeOf = new Map(data.ranks.map((rank, place) => [rank.number, place]));
    const group = Math.ceil(data.ranks.length / MATRIX_CELLS_MAX);
    const side = Math.ceil(data.ranks.length / group);
    const size = Math.max(3, Math.min(56, Math.floor(400 / side)));
    const cells = Array.from({ length: side * side }, () => ({ count: 0, bytes: 0 }));
    const context = prepare('matrix', MARGIN + side * size, MARGIN + side * size);
    const numberAt = (place) => data.ranks[Math.min(place, data.ranks.length - 1)].number;
    const ranksText = (i) => (group === 1 ? `rank ${numberAt(i)}` : `ranks ${numberAt(i * group)} to ${numberAt((i + 1) * group - 1)}`);

    for (const [from, to, count, bytes] of data.matrix.pairs) {
        const cell = cells[Math.floor(placeOf.get(from) / group) * side + Math.floor(placeOf.get(to) / group)];
        cell.count += count;
        cell.bytes += bytes;
    }
    const most = cells.reduce((highest, cell) => Math.max(highest, cell.bytes), 1);
    context.textAlign = 'center';
    cells.forEach((cell, i) => {
        const x = MARGIN + (i % side) * size, y = MARGIN + Math.floor(i / side) * size;
        const strength = Math.sqrt(cell.bytes / most);
        context.fillStyle = cell.count ? `hsl(211 58% ${88 - 50 * strength}%)` : '#f3f5f8';
        context.fillRect(x, y, size - (size > 6), size - (size > 6));
        if (size >= 50 && cell.count)
            drawText(context, bytesText(cell.bytes), x + size / 2, y + size / 2, size, strength > 0.6 ? '#fff' : INK);
    });
    context.fillStyle = FAINT;
    context.fillText('from', 14, MARGIN - 8);
    context.fillText('to', MARGIN, 8);
    for (let i = 0; i < side; i += Math.ceil(30 / size)) {
        context.fillText(numberAt(i * group), MARGIN + (i + 0.5) * size, MARGIN - 9);
        context.fillText(numberAt(i * group), MARGIN / 2, MARGIN + (i + 0.5) * size);
    }
    offerDetails('matrix', (x, y) => {
        const from = Math.floor((y - MARGIN) / size), to = Math.floor((x - MARGIN) / size);
        const cell = from >= 0 && to >= 0 && to < side && cells[from * side + to];
        return cell && `From ${ranksText(from)} to ${ranksText(to)}\n${bytesText(cell.bytes)} in ${countText(cell.count)} messages`;
    });
}
