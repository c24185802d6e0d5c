/* Counters over time. */

const charts = new Map();

function makeCharts() {
    for (const curve of data.curves) {
        const timeOf = (bucket) => curve.origin + bucket * curve.bucket;
        curve.points = curve.points.map(([first, length, mean, lowest = mean, highest = mean]) => (
            { begin: timeOf(first), end: timeOf(first + length), mean, lowest, highest }));
        if (!charts.has(curve.name))
            charts.set(curve.name, []);
        charts.get(curve.name).push(curve);
    }
}

function drawChart(context, curves, top) {
    const shown = curves.map((curve) => curve.points.filter(isInView));
    const bottom = top + CURVE_HEIGHT - 4;
    let lowest = 0, highest = 0;

    for (const point of shown.flat()) {
        lowest = Math.min(lowest, point.mean);
        highest = Math.max(highest, point.mean);
    }
    const yOf = (value) => bottom - ((value - lowest) / (highest - lowest || 1)) * (CURVE_HEIGHT - 22);
    context.save();
    drawText(context, `${curves[0].name}${curves[0].unit ? `, ${curves[0].unit}` : ''}`, 0, top + 11, view.width, INK);
    context.textAlign = 'right';
    drawText(context, shortText(highest), GUTTER - 6, top + 24, GUTTER, FAINT);
    drawText(context, shortText(lowest), GUTTER - 6, bottom - 4, GUTTER, FAINT);
    context.strokeStyle = GRID;
    drawLine(context, GUTTER, bottom + 0.5, view.width, bottom + 0.5);
    clipToPlot(context, top, CURVE_HEIGHT);
    shown.forEach((points, i) => {
        context.strokeStyle = colourOf(Math.max(data.tracks[curves[i].track].rank, 0));
        context.beginPath();
        points.forEach((point, at) => {
            const isJoined = at > 0 && points[at - 1].end === point.begin;
            context[isJoined ? 'lineTo' : 'moveTo'](Math.max(xOf(point.begin), 0), yOf(point.mean));
            context.lineTo(Math.min(xOf(point.end), view.width), yOf(point.mean));
        });
        context.stroke();
    });
    context.restore();
}

function curveDetails(x, y) {
    const curves = [...charts.values()][Math.floor(y / CURVE_HEIGHT)];
    const time = timeAt(x);

    if (!curves || x < GUTTER)
        return null;
    const values = curves.map((curve) => ({ curve, point: curve.points[firstFrom(curve.points, time)] }))
        .filter(({ point }) => point && point.begin <= time)
        .sort((a, b) => b.point.mean - a.point.mean);
    const lines = values.slice(0, 12).map(({ curve, point }) => {
        const range = point.lowest === point.highest ? '' : ` (${shortText(point.lowest)} to ${shortText(point.highest)})`;
        return `${placeText(curve.track)}: ${shortText(point.mean)} ${curve.unit}${range}`;
    });
    return [`${curves[0].name} at ${instantText(time, timeAt(x + 1) - time)}`, ...lines].join('\n');
}
