import { factsOf, type Message, titleOf } from './message.ts';

/** The body for a Teams workflow that posts cards. */
export function teamsBody(message: Message): object {
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.4',
    msteams: { width: 'Full' },
    body: [
      paragraph(titleOf(message), { size: 'Medium', weight: 'Bolder' }),
      paragraph(message.message),
      paragraph(factsOf(message).join(' · '), { size: 'Small', isSubtle: true }),
    ],
    actions: message.link ? [{ type: 'Action.OpenUrl', title: 'Open in Temporal', url: message.link }] : [],
  };
  return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
}

/** A TextRun is the one element of a card whose text is not read as Markdown. */
function paragraph(text: string, style: object = {}) {
  return { type: 'RichTextBlock', inlines: [{ type: 'TextRun', text, ...style }] };
}
