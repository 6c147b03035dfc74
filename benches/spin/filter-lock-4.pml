byte rank[4],last[4],cs;
active [4] proctype P() { byte r=1,k;
again: rank[_pid]=r; last[r]=_pid;
 do :: d_step { k==_pid -> k++ }
    :: d_step { k<4 && k!=_pid && (rank[k]<r || last[r]!=_pid) -> k++ }
    :: atomic { k==4 && r<3 -> k=0; r++ }; goto again
    :: atomic { k==4 && r==3 -> k=0; r=1; cs++; assert(cs==1) }; d_step { cs--; rank[_pid]=0 }; goto again
 od }
