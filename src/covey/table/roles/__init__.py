"""Decide what each column and each row is for."""

from covey.table.options import RoleOptions
from covey.table.roles.assign import Roles, assign_roles
from covey.table.roles.kinds import Role

__all__ = ["Role", "RoleOptions", "Roles", "assign_roles"]
