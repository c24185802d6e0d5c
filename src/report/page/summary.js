/* The sentences and the tables. */

function showSheet(sheet) {
    const details = element('details', byId('sheets'), '', sheet.isOpen ? '' : 'further');
    const rowCount = sheet.columns[0].length - 1;
    const isCut = rowCount < sheet.total;

    details.open = sheet.isOpen;
    element('summary', details,
            sheet.title + (isCut ? ` (${rowCount} of ${countText(sheet.total)}; --table ${sheet.key} has all)` : ''));

    const table = element('table', element('div', details, '', 'scroller'));
    const styles = sheet.columns.map((column) => (column.slice(1).every(Array.isArray) ? 'number' : ''));
    for (let row = 0; row <= rowCount; row++) {
        const line = table.insertRow();
        sheet.columns.forEach((column, i) => element(row ? 'td' : 'th', line, String(column[row]), styles[i]));
    }
}

function showSummary() {
    document.title = byId('title').textContent = data.title;
    byId('subtitle').textContent = data.subtitle;
    data.findings.forEach((text) => element('p', byId('findings'), text));
    data.sheets.forEach(showSheet);
    byId('sheets').firstElementChild.nextElementSibling?.after(byId('communication'));

    const notes = [...data.notes, data.marks];
    if (data.grain)
        notes.push(`In the chart, what lies within ${timeText(data.grain)} is one bar. The tables are exact.`);
    if (data.omitsDepths)
        notes.push('The chart leaves out regions that are nested more than 16 deep.');
    if (data.omitsMessages || data.pairCount > data.traffic.length)
        notes.push('There are too many pairs of ranks to draw the messages of all.');
    notes.forEach((text) => element('p', byId('notes'), text));
}
