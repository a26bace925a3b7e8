type Card = { owner: string; expired: boolean };

const gateway = { name: "Café 🛒", password: "hunter2hunter2" };
export class Till {
  charge(card: Card) {
    if (card.expired) throw new RangeError(`${gateway.name} declined a card`);
  }
}

export const checkout = (card: Card) => {
  new Till().charge(card);
};

export function notify(listener: () => void) {
  listener();
}
