"""The most accurate tree within a budget of leaves or of depth.

Searching hard on the real rows alone overfits. So a teacher labels them, and many made-up rows
like them, with smooth probabilities (`lesson`). The search fits those (`search`), and the result
is counted on the real rows (`assembly`).
"""
